"""Finds where tool calls start. The sieve asks it about each "<" that is neither in code nor quoted."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain

from dsse._scanner.core import MAX_TAGS
from dsse._text.definitions import Definitions
from dsse._text.tags import LONGEST_TAG, MARKED_INVOKE, Tag, TagReader, after_space


class Lookout:
    def __init__(self, tags: TagReader, definitions: Definitions) -> None:
        self._tags = tags
        self._definitions = definitions
        self._waiting: Tag | None = None  # on what follows it; the sieve asks about it again with each token
        self.examined = 0  # past MAX_TAGS it stops looking, and the reply will be over its limit
        self.unclosed_code: str | None = None  # that holds a call

    def places(self, text: str, start: int) -> Iterator[int]:
        """Returns the places from `start` on that are worth asking about. The last "<" may be a tag cut short."""
        return chain(map(re.Match.start, self._tags.head.finditer(text, start)), [text.rfind("<", -LONGEST_TAG)])

    def starts_calls(self, text: str, start: int, *, begins_line: bool, is_last: bool) -> bool | None:
        """Returns None if that depends on text that has yet to come."""
        tag, self._waiting = self._waiting, None
        if tag is None or tag.start != start:
            if not is_last and self._tags.may_grow(text, start):
                return None
            tag = self._tags.read(text, start)
        verdict = tag is not None and self._judge(text, tag, begins_line=begins_line, is_last=is_last)
        if verdict is None:
            self._waiting = tag
        if verdict is False and self._tags.head.match(text, start):
            self.examined += 1
            return self.examined > MAX_TAGS
        return verdict

    def is_spoiled_by(self, unclosed_code: str) -> bool:
        """One stray backtick must not hide a call. It may or may not be quoted, so no call after it counts either."""
        self.examined += 1
        if MARKED_INVOKE.search(unclosed_code):
            self.unclosed_code = unclosed_code
        return self.unclosed_code is not None or self.examined > MAX_TAGS

    def _judge(self, text: str, tag: Tag, *, begins_line: bool, is_last: bool) -> bool | None:
        if tag.is_marked and (begins_line or tag.name is not None):
            return True
        if not tag.is_marked and not self._may_open_calls(tag):
            return False
        after = after_space(text, tag.end)
        if after == len(text):
            return tag.is_marked if is_last else None
        if text[after] == "{":
            return not tag.is_marked or tag.kind == "call"
        if not is_last and self._tags.may_grow(text, after):
            return None
        following = self._tags.read(text, after)
        if following is None or tag.is_marked or tag.kind == "invoke":
            return following is not None
        return following.kind in ("invoke", "parameter", "call", "bare") and not following.is_closer

    def _may_open_calls(self, plain: Tag) -> bool:
        if plain.kind == "invoke":
            return plain.name is not None and self._definitions.find(plain.name) is not None
        return plain.kind != "parameter" and not plain.is_closer
