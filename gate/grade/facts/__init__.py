"""Do the ids, amounts and counts in the answer have a source?"""
