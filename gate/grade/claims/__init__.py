"""What did the agent say about each effect, and was that true?"""
