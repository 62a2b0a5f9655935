"""What happened: which effects were expected, which stand, and which did the agent see?"""
