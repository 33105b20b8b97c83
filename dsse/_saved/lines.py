"""Cuts chunks again, at line ends."""

from __future__ import annotations

from collections.abc import Iterable, Iterator


def whole_lines(chunks: Iterable[bytes], longest: int) -> Iterator[bytes]:
    """Yields blocks of lines as soon as they end. A line past `longest` is passed on, for the parser to refuse."""
    unended = bytearray()
    for chunk in chunks:
        end = max(chunk.rfind(b"\n"), chunk.rfind(b"\r")) + 1
        if end:
            yield bytes(unended) + chunk[:end]
            unended.clear()
        unended += chunk[end:]
        if len(unended) > longest:
            yield bytes(unended)
            unended.clear()
    if unended:
        yield bytes(unended)
