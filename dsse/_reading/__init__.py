"""One reply's life: its rounds, what went wrong in them, and the deltas that the caller is sent."""
