"""Bytes to lines, events and frames, and all that runs once a token. It is compiled, as `core`."""
