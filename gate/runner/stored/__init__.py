"""What a run keeps in its state folder: traces, bundles and the journal."""
