"""Cuts chunks again, at line ends."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def whole_lines(chunks: Iterable[bytes], longest: int) -> Iterator[bytes]:
    """Yields blocks of lines as soon as they end. A line past `longest` is passed on, for the parser to refuse."""
    unended = bytearray()
    for chunk in chunks:
        end = after_last_line_end(chunk, 0, len(chunk))
        if end:
            yield bytes(unended) + chunk[:end]
            unended.clear()
        unended += chunk[end:]
        if len(unended) > longest:
            yield bytes(unended)
            unended.clear()
    if unended:
        yield bytes(unended)


def after_last_line_end(data: bytes, start: int, end: int) -> int:
    """Returns `start` if no line ends in the range."""
    start = max(data.rfind(b"\n", start, end) + 1, start)
    return max(data.rfind(b"\r", start, end) + 1, start)
