"""The wire formats of Messages, Chat Completions and Responses."""
