"""Which text is the answer: on standard output, or in the model's last reply."""
