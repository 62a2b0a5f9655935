"""Trace events, verdicts and errors: plain types that import nothing else of ours."""
