"""The wire format of each model API, one module for each."""
