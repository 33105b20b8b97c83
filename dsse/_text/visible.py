"""Sets up the sieves that turn a message's raw text into visible text, for a stream and for a whole reply alike."""

from __future__ import annotations

from dsse._names import ANSWER, MARKER_OPENINGS, THINKING
from dsse._scanner.core import Sieve
from dsse._state.fragments import Fragment, Index
from dsse._text.links import Links
from dsse._text.markers import Linker, Markers, remove
from dsse._text.tools import Tools, answer_sieve


class Sieves:
    """The only holder of text that waits. The answer is one text; each fragment of reasoning is a text of its own."""

    def __init__(self, markers: Markers, tools: Tools | None) -> None:
        self._markers = markers
        self._tools = tools
        self._links = Links()
        self._answer: Sieve | None = None
        self._marked: Index | None = None  # the index by which the answer's markers are replaced
        self.thinking: Sieve | None = None
        self._thinking_position = 0
        self.has_guessed = False  # what some of the answer was, when it seemed to have ended

    def start_again(self) -> None:
        self._answer = self.thinking = self._marked = None
        self.has_guessed = False
        self._links.start_again()

    def of(self, fragment: Fragment, index: Index) -> Sieve | None:
        """Returns the sieve for a fragment's text, or None if it is visible as it is."""
        marked = index if self._markers != "keep" and index.has_markers() else None
        if fragment.kind == THINKING:
            if self.thinking is None and marked is not None:
                self.thinking, self._thinking_position = _stripping_sieve(), fragment.position
            return self.thinking
        if self._answer is None:
            self._answer = answer_sieve(self._tools)
        if marked is not self._marked:
            self._marked = marked
            replace = Linker(index, self._links).replace if self._markers == "link" else remove
            self._answer.replace_markers(None if marked is None else replace)
        return self._answer

    def flush_thinking(self, next_fragment: Fragment | None = None) -> str:
        """Returns what the reasoning holds back, unless it goes on in `next_fragment`."""
        if self.thinking is None:
            return ""
        if next_fragment and next_fragment.kind == THINKING and next_fragment.position == self._thinking_position:
            return ""
        sieve, self.thinking = self.thinking, None
        return sieve.flush()

    def flush_answer(self) -> str:
        if self._answer is None:
            return ""
        self.has_guessed |= self._answer.is_in_doubt
        return self._answer.flush()


def _stripping_sieve() -> Sieve:
    sieve = Sieve(MARKER_OPENINGS)
    sieve.replace_markers(remove)
    return sieve


def visible_answer(index: Index, markers: Markers, tools: Tools | None) -> str:
    text = index.text(ANSWER)
    if not text or (tools is None and (markers == "keep" or not index.has_markers())):
        return text
    sieve = Sieves(markers, tools).of(index.channels[ANSWER][0], index)
    return text if sieve is None else sieve.flush(text)


def visible_thinking(index: Index, markers: Markers) -> str:
    if markers == "keep" or index.is_withheld or not index.has_markers():
        return index.text(THINKING)
    return "".join(visible_thoughts(index))


def visible_thoughts(index: Index) -> list[str]:
    """Returns each fragment of reasoning, without its markers."""
    texts = [] if index.is_withheld else [str(fragment.text) for fragment in index.channels[THINKING]]
    return [_stripping_sieve().flush(text) for text in texts] if index.has_markers() else texts
