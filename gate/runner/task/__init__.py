"""The planner behind `--task`: faults at the calls that the agent makes when nothing fails."""
