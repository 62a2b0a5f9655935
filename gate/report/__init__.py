"""The report: its model, the gate's decision, comparison and rendering."""
