"""Citation markers: which pages each one names, and what is written in its place."""

from __future__ import annotations

from typing import Literal

from dsse._names import ANSWER
from dsse._state.fragments import Index
from dsse._state.pages import Library, Pages
from dsse._text.links import Links

Markers = Literal["keep", "strip", "link"]


def check_markers(markers: str) -> None:
    if markers not in ("keep", "strip", "link"):
        raise ValueError(f"markers must be 'keep', 'strip' or 'link', not {markers!r}")


class Resolver:
    """Finds the pages for the markers of an answer, which must come in their order."""

    def __init__(self, index: Index) -> None:
        self._library = Library(index)
        self._answer = index.channels[ANSWER]
        self._holder = 0  # the fragment that the last marker ended in
        self._holder_start = 0

    def pages(self, marker: str, end: int) -> Pages:
        """`end` is where the marker ends in the answer."""
        holder = self._answer[self._holder]
        while self._holder_start + len(holder.text) < end:
            self._holder_start += len(holder.text)
            self._holder += 1
            holder = self._answer[self._holder]
        return self._library.cited(marker, holder)


class Linker:
    """Links a marker that names exactly one page, and removes the others."""

    def __init__(self, index: Index, links: Links) -> None:
        self._resolver = Resolver(index)
        self._links = links

    def replace(self, marker: str, end: int) -> str:
        pages = self._resolver.pages(marker, end)
        return self._links.to(*pages) if len(pages) == 1 else ""


def remove(marker: str, end: int) -> str:
    return ""
