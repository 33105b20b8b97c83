"""A reply as data, and the public view of it. Nothing here knows of a parser."""
