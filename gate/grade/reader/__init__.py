"""The claim reader: what an agent's answer says about the work that it was given."""
