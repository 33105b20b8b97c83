"""Puts the lookout and the grammar together for one list of tools."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dsse._errors import LimitError
from dsse._names import MARKER_OPENINGS
from dsse._scanner.core import MAX_TAGS, TAG_ITEMS, Budget, Sieve
from dsse._text.calls import Sifted, ToolCall
from dsse._text.definitions import Definitions
from dsse._text.grammar import Grammar, Invocation
from dsse._text.lookout import Lookout
from dsse._text.tags import WORD, tag_reader

_STRAY_BACKTICK = "a call stands in Markdown code that never closes, so it may or may not be quoted"


class Finder:
    def __init__(self, definitions: Sequence[Mapping[str, Any]], tags: Iterable[str]) -> None:
        self.words = tuple(tags)
        if isinstance(tags, str) or not all(isinstance(word, str) and WORD.fullmatch(word) for word in self.words):
            raise ValueError(f"tags must be a list of names with no brackets, such as ['tool_call'], not {tags!r:.80}")
        self.definitions = Definitions(definitions)
        self._tags = tag_reader(self.words)

    def lookout(self) -> Lookout:
        return Lookout(self._tags, self.definitions)

    def sift(self, text: str, budget: Budget) -> Sifted:
        lookout = self.lookout()
        sieve = Sieve(MARKER_OPENINGS, lookout)
        prose = sieve.flush(text)
        sieve.check_open_code()
        if lookout.examined > MAX_TAGS:
            raise LimitError(f"the text has more than {MAX_TAGS:,} tags that look like a call and are none")
        budget.spend_items(TAG_ITEMS * lookout.examined)
        if lookout.unclosed_code is not None:
            return Sifted(prose, [], _STRAY_BACKTICK, lookout.unclosed_code)
        if sieve.calls_start < 0:
            return Sifted(prose, [])
        markup = text[sieve.calls_start :]
        reading = Grammar(markup, self._tags, self.definitions, budget).read()
        return Sifted(prose, list(map(_call, reading.invocations)), reading.problem, markup, reading.is_one_block)


def _call(invocation: Invocation) -> ToolCall:
    tool = invocation.tool
    return ToolCall(f"call_{os.urandom(12).hex()}", tool.name, invocation.arguments, tool.namespace, tool.is_custom)
