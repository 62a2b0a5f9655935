"""Working out, from the files of a workspace, how to install what its agent needs."""
