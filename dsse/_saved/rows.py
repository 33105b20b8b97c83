"""The rows of DevTools' EventStream tab: ID, Type, Data and Time, with tabs or bars between them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from dsse._saved.lines import whole_lines

_TO_SPACES = bytes.maketrans(b"|\t", b"  ")


def as_stream(chunks: Iterable[bytes], longest_line: int) -> Iterator[bytes]:
    """Lines with no JSON in them, such as the header, are left out."""
    for block in whole_lines(chunks, longest_line):
        yield b"".join([_as_event(line) for line in block.splitlines() if b"{" in line or b'"v":' in line])


def _as_event(row: bytes) -> bytes:
    """The data may hold bars, so it is found by its braces. The other cells have none."""
    before, brace, rest = row.partition(b"{")
    if not brace or not before.rstrip(b" ").endswith((b"|", b"\t")):
        return row + b"\n\n"  # for the parser to judge
    inside, closing, time = rest.rpartition(b"}")
    data = inside + closing if closing and b'"' not in time else rest
    name = before.translate(_TO_SPACES).rstrip().rpartition(b" ")[2].removeprefix(b"\xef\xbb\xbf")
    return b"data: {%b\n\n" % data if name == b"message" else b"event: %b\ndata: {%b\n\n" % (name, data)
