"""Watches a parser frame by frame, for what `inspect` shows beyond the deltas."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import dsse
from dsse._names import ANSWER, THINKING, UNDER_WAY, Kind
from dsse._parser import new_parser
from dsse._reading.trace import Trace
from dsse._reply.reply import record_of
from dsse._scanner.core import Budget
from dsse._state.fragments import Fragment, Index, type_of

PREVIEW_CHARACTERS = 200
_RETRACTIONS_IN_DETAIL = 2  # each has all the text sent again, which would be a row for every fragment

_TOKEN = rb'(?:data: ?)?\{"v": ?"[^"\\\r\n]*(?:\\.[^"\\\r\n]*){0,64}"\}[\r\n]+'
_TOKENS = re.compile(rb"(?:%b){1,1000}" % _TOKEN)
_EMPTY_TOKEN = re.compile(rb'\{"v": ?""\}')
_LINE = re.compile(rb"[^\r\n]*[\r\n]*(?::[\r\n]+){0,1000}")  # and the empty lines and comments after it


@dataclass(frozen=True, slots=True)
class Snapshot:
    pass


@dataclass(slots=True)
class Tokens:
    """Those that came in a row for one fragment."""

    fragment: Fragment
    count: int = 0
    characters: int = 0
    preview: str = ""


Observation = dsse.Delta | Snapshot | Tokens


class Observer:
    """Takes a parser's place. It keeps what it sees, and returns no deltas."""

    def __init__(self, budget: Budget, tools: dsse.Tools | None) -> None:
        self._trace = Trace()
        self._parser = new_parser(budget, tools=tools, trace=self._trace)
        self.reply = self._parser.reply
        self.observations: list[Observation] = []
        self.fragments: dict[tuple[int, str], None] = {}  # by position and type, those that a filter removed too
        self._hot_tokens: Counter[str] = Counter()  # by path; the trace does not have them
        self._is_hot = False  # the last line went down the hot path, so bare tokens after it will too
        self._index: Index | None = None
        self._fragments_seen = self._events_seen = self._snapshots_seen = self._retractions = 0
        self._sent: dict[Kind, int] = {THINKING: 0, ANSWER: 0}

    def events(self) -> Counter[str]:
        return Counter(self._trace.events) + Counter(message=self._hot_tokens.total())

    def paths(self) -> Counter[str]:
        return Counter([path.name or "(root)" for path in self._trace.paths]) + self._hot_tokens

    def feed(self, chunk: bytes) -> list[dsse.Delta]:
        """Each line is fed alone, so that the trace and the deltas are of one frame. Tokens go in runs."""
        at, record = 0, record_of(self.reply)
        while at < len(chunk) and not record.is_halted:
            if self._is_hot and (run := _TOKENS.match(chunk, at)):
                self._feed_tokens(run[0])
                at = run.end()
            else:
                line = next(_LINE.finditer(chunk, at))
                self._feed_line(line[0])
                at = line.end()
        return []

    def end(self, *, check: bool) -> list[dsse.Delta]:
        self._is_hot = False
        self._observe(self._parser.end(check=check))
        return []

    def close(self) -> list[dsse.Delta]:
        self._observe(self._parser.close())
        return []

    def _feed_line(self, line: bytes) -> None:
        deltas, trace = self._parser.feed(line), self._trace
        self._is_hot = False
        if len(trace.events) == self._events_seen and trace.paths:
            self._is_hot = deltas[0].kind in self._sent if deltas else _EMPTY_TOKEN.search(line) is not None
            self._hot_tokens[trace.paths[-1].name] += self._is_hot
        if deltas or len(trace.events) > self._events_seen:
            self._observe(deltas)

    def _feed_tokens(self, lines: bytes) -> None:
        """The hot path gives one delta for many tokens, so they are counted here."""
        deltas, tokens = self._parser.feed(lines), lines.count(b'{"v":')
        self._hot_tokens[self._trace.paths[-1].name] += tokens - (len(self._trace.events) - self._events_seen)
        self._observe(deltas)
        if deltas and type(run := self.observations[-1]) is Tokens:
            run.count += tokens - len(_EMPTY_TOKEN.findall(lines)) - len(deltas)

    def _observe(self, deltas: list[dsse.Delta]) -> None:
        trace = self._trace
        if len(trace.events) > self._events_seen:
            self._events_seen = len(trace.events)
            self._note_fragments(trace.message.index)
        if trace.snapshots > self._snapshots_seen:
            self._snapshots_seen = trace.snapshots
            self.observations.append(Snapshot())
        for delta in deltas:
            kind = delta.kind
            if kind == ANSWER or kind == THINKING:
                self._share_out(kind, delta.text or delta.thinking)
            elif kind != "status" or delta.value != UNDER_WAY:  # it would only cut a snapshot's token off from the rest
                self.observations.append(delta)
                if kind == "retract":
                    self._retractions += 1
                    self._sent = {THINKING: 0, ANSWER: 0}

    def _note_fragments(self, index: Index) -> None:
        if new := index.fragments[self._fragments_seen if index is self._index else 0 :]:
            self.fragments.update({(fragment.position, type_of(fragment.fields)): None for fragment in new})
        self._index, self._fragments_seen = index, len(index.fragments)

    def _share_out(self, channel: Kind, text: str) -> None:
        """Shares a delta's text out among the fragments that hold it."""
        fragments, sent = self._trace.message.index.channels[channel], self._sent[channel]
        self._sent[channel] = sent + len(text)
        is_token = sent and len(text) <= len(fragments[-1].text)
        if is_token or self._retractions > _RETRACTIONS_IN_DETAIL:
            self._add_token(fragments[-1], text)
            return
        start = -sent
        for fragment in fragments:
            end = start + len(fragment.text)
            if piece := text[max(start, 0) : max(end, 0)]:
                self._add_token(fragment, piece)
            start = end

    def _add_token(self, fragment: Fragment, text: str) -> None:
        run = self.observations[-1] if self.observations else None
        if type(run) is not Tokens or run.fragment.position != fragment.position or run.fragment.kind != fragment.kind:
            self.observations.append(run := Tokens(fragment))
        if run.characters < PREVIEW_CHARACTERS:
            run.preview += text[: PREVIEW_CHARACTERS - run.characters]
        run.count += 1
        run.characters += len(text)
