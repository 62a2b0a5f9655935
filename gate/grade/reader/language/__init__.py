"""The word lists of each language, and how they are matched."""
