"""How an agent gets the user's messages and gives its answers: by its streams, or over HTTP."""
