"""The planner behind `explore`: a search for failures that no scenario names."""
