"""HTTP and HTTPS. Any request is a call, so faults and kill points reach it."""
