"""The demo: a double refund and its fix, with no key, engine or network."""
