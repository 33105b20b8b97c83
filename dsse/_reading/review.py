"""The questions that take a reply's whole text: whether it has too many markers, and which calls it makes."""

from __future__ import annotations

from dataclasses import replace

from dsse._errors import LimitError
from dsse._names import ANSWER, MARKER_OPENINGS, THINKING
from dsse._scanner.core import MAX_MARKERS, Budget
from dsse._state.fragments import CHANNELS, Index
from dsse._text.calls import Sifted, ToolCall
from dsse._text.tools import Tools, sift

ROOM_FOR_MARKERS = MAX_MARKERS * min(map(len, MARKER_OPENINGS))  # less input cannot hold too many


class Review:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._last: tuple[Index, int, Tools | None] | None = None

    def look_at(self, index: Index, tools: Tools | None) -> Sifted | None:
        """Returns None if there are no `tools`, or nothing has changed since the last look."""
        fragments = index.channels[ANSWER] + index.channels[THINKING]
        size = sum([len(fragment.text) for fragment in fragments])
        if self._last is not None:
            self._budget.spend_items(len(fragments))
        last, self._last = self._last, (index, size, tools)
        counts_markers = size > ROOM_FOR_MARKERS and index.has_markers()
        if last == self._last or not (tools or counts_markers):
            return None
        if last is not None:
            self._budget.spend_rework(size)
        if counts_markers:
            _check_markers(index)
        return None if tools is None else _calls_in(index, tools, self._budget)


def _check_markers(index: Index) -> None:
    texts = [index.text(channel) for channel in CHANNELS]
    if sum([text.count(opening) for text in texts for opening in MARKER_OPENINGS]) > MAX_MARKERS:
        raise LimitError(f"the reply has more than {MAX_MARKERS:,} citation markers")


def _calls_in(index: Index, tools: Tools, budget: Budget) -> Sifted:
    """Calls in the reasoning are drafts, unless there is no answer and it ends with its only block of them."""
    answer = index.text(ANSWER)
    if answer and not answer.isspace():
        return sift(tools, answer, budget)
    sifted = sift(tools, index.text(THINKING), budget)
    return sifted if sifted.ends_with_its_only_block else Sifted(answer, [])


def are_same(calls: list[ToolCall], others: list[ToolCall]) -> bool:
    return len(calls) == len(others) and all(a == replace(b, id=a.id) for a, b in zip(calls, others, strict=True))
