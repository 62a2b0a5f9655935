"""The checks. Each asks one question of a trial, and gives its findings."""
