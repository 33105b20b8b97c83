"""Watches a parser frame by frame, for what `inspect` shows beyond the deltas."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import dsse
from dsse._names import ANSWER, THINKING, Kind
from dsse._parser import new_parser
from dsse._reading.trace import Trace
from dsse._reply.reply import record_of
from dsse._scanner.core import Budget
from dsse._state.fragments import Fragment, Index, type_of


@dataclass(frozen=True, slots=True)
class Snapshot:
    pass


@dataclass(frozen=True, slots=True)
class Token:
    fragment: Fragment
    text: str


Observation = dsse.Delta | Snapshot | Token


class Observer:
    def __init__(self, budget: Budget, tools: dsse.Tools | None) -> None:
        self._trace = Trace()
        self.parser = new_parser(budget, tools=tools, trace=self._trace)
        self.events: Counter[str] = Counter()
        self.paths: Counter[str] = Counter()
        self.fragments: set[tuple[int, str]] = set()  # by position and type, those that a filter removed too
        self._index: Index | None = None
        self._fragments_seen = self._events_seen = self._paths_seen = self._snapshots_seen = 0
        self._sent: dict[Kind, int] = {THINKING: 0, ANSWER: 0}

    def watch(self, rounds: Iterable[Iterable[bytes]]) -> Iterator[Observation]:
        """Each line is fed alone, so that the trace and the deltas are of one frame."""
        for chunks in rounds:
            for chunk in chunks:
                for line in chunk.splitlines(keepends=True):
                    yield from self._observe(self.parser.feed(line))
                if record_of(self.parser.reply).is_halted:
                    break
            yield from self._observe(self.parser.end(check=False))
        yield from self._observe(self.parser.close())

    def _observe(self, deltas: list[dsse.Delta]) -> Iterator[Observation]:
        trace = self._trace
        if len(trace.events) > self._events_seen:
            self._count()
        if trace.snapshots > self._snapshots_seen:
            self._snapshots_seen = trace.snapshots
            yield Snapshot()
        for delta in deltas:
            if delta.kind == ANSWER or delta.kind == THINKING:
                yield from self._tokens(delta.kind, delta.text or delta.thinking)
                continue
            if delta.kind == "retract":
                self._sent = {THINKING: 0, ANSWER: 0}
            yield delta

    def _count(self) -> None:
        trace, index = self._trace, self._trace.message.index
        self.events.update(trace.events[self._events_seen :])
        self.paths.update(path.name or "(root)" for path in trace.paths[self._paths_seen :])
        new = index.fragments[self._fragments_seen if index is self._index else 0 :]
        self.fragments.update((fragment.position, type_of(fragment.fields)) for fragment in new)
        self._events_seen, self._paths_seen = len(trace.events), len(trace.paths)
        self._index, self._fragments_seen = index, len(index.fragments)

    def _tokens(self, channel: Kind, text: str) -> Iterator[Token]:
        """Shares a delta's text out among the fragments that hold it."""
        fragments = self._trace.message.index.channels[channel]
        sent, self._sent[channel] = self._sent[channel], self._sent[channel] + len(text)
        if len(text) <= len(fragments[-1].text) and sent:  # as for any token
            yield Token(fragments[-1], text)
            return
        start = -sent
        for fragment in fragments:
            end = start + len(fragment.text)
            if piece := text[max(start, 0) : max(end, 0)]:
                yield Token(fragment, piece)
            start = end
