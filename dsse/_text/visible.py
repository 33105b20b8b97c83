"""Sets up the sieves that turn a message's raw text into visible text, for a stream and for a whole reply alike."""

from __future__ import annotations

from dsse._names import ANSWER, MARKER_OPENINGS
from dsse._scanner.core import Sieve
from dsse._state.fragments import Fragment, Index
from dsse._text.links import Links
from dsse._text.markers import Linker, Markers, remove


class Sieves:
    """The only holder of text that waits."""

    def __init__(self, markers: Markers) -> None:
        self._markers = markers
        self._links = Links()
        self._answer: Sieve | None = None
        self._marked: Index | None = None  # the index by which the answer's markers are replaced

    def start_again(self) -> None:
        self._answer = self._marked = None
        self._links.start_again()

    def of(self, fragment: Fragment, index: Index) -> Sieve | None:
        """Returns the sieve for a fragment's text, or None if it is visible as it is."""
        if fragment.kind != ANSWER:
            return None
        if self._answer is None:
            self._answer = Sieve(MARKER_OPENINGS)
        self.follow(index)
        return self._answer

    def follow(self, index: Index) -> None:
        if self._answer is not None and (marked := index if index.has_markers() else None) is not self._marked:
            self._marked = marked
            replace = Linker(index, self._links).replace if self._markers == "link" else remove
            self._answer.replace_markers(None if marked is None else replace)

    def flush_answer(self) -> str:
        return "" if self._answer is None else self._answer.flush()


def visible_answer(index: Index, markers: Markers) -> str:
    text = index.text(ANSWER)
    if markers == "keep" or not text or not index.has_markers():
        return text
    sieve = Sieves(markers).of(index.channels[ANSWER][0], index)
    return text if sieve is None else sieve.flush(text)
