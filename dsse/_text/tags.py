"""What a tag of a tool call looks like. The model's own markup is DSML, and it writes it in many ways."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from dsse._names import INVOKE_WORD, MARK_BARS, MARK_WORD, PARAMETER_WORD, WRAPPER_WORDS
from dsse._scanner.core import MAX_SPACE

# "call" is one of the caller's tags. "bare" is a marked tag with no word, and "other" one with a word we do not know.
TagKind = Literal["wrapper", "invoke", "parameter", "call", "bare", "other"]

LONGEST_TAG = 299
LONGEST_WORD = 64
_MOST_ATTRIBUTES = 8

# Every repeat that could be tried again is bounded, so that no text makes these slow.
_BAR, _GAP, _FILLER = f"[{MARK_BARS}]", " {0,8}", f"[{MARK_BARS}_ -]{{0,12}}"
_MARK = f"(?:{_FILLER}{MARK_WORD}{_FILLER}|{_GAP}{_BAR}{{1,4}}{_GAP}[A-Z]{{1,16}}{_GAP}{_BAR}{{1,4}}{_GAP})"
_OPENING = "<(?: {0,8}/)?"
_WORD = f"[A-Za-z_][A-Za-z0-9_:.-]{{0,{LONGEST_WORD - 1}}}"
_VALUE = """["“”]([^"“”<>\n]*)["“”]|['‘’]([^'‘’<>\n]*)['‘’]|([^\\s"“”'‘’<>/]+)(?=[\\s/>])"""
_ATTRIBUTE = re.compile(f"[ \t]*({_WORD})[ \t]*=[ \t]*(?:{_VALUE})")
_HEAD = re.compile(f"({_OPENING})({_MARK})?{_GAP}((?!name *=){_WORD})?")
_CLOSE = re.compile("[ \t]*(/?)>")
_LAST_CHARACTER = re.compile("[>\n]")  # that a tag can reach
_SPACE = re.compile(rf"\s{{0,{MAX_SPACE}}}")
_MARK_BEGUN = re.compile(
    f"{_OPENING}(?:{_FILLER}(?:{'|'.join(MARK_WORD[:n] for n in range(len(MARK_WORD)))})"
    rf"|{_GAP}{_BAR}{{1,4}}{_GAP}[A-Z]{{0,16}}{_GAP})\Z"
)
WORD = re.compile(_WORD)
MARKED_INVOKE = re.compile(f"{_OPENING}{_MARK}{_GAP}(?:{INVOKE_WORD}|name)")  # or its closer


def _search_for(words: Collection[str]) -> re.Pattern[str]:
    """Finds the start of a marked tag, or of one with these words. A look at one character rules out most others."""
    seconds = re.escape(f"{MARK_BARS} /_-{MARK_WORD[0]}" + "".join(word[0] for word in words))
    return re.compile(f"<(?=[{seconds}])(?: {{0,8}}/)?(?:{_MARK}|{_GAP}(?:{'|'.join(map(re.escape, words))}))")


VALUE_END = _search_for([PARAMETER_WORD])  # where one may be


@dataclass(slots=True)
class Tag:
    kind: TagKind
    start: int
    end: int
    name: str | None
    string: str | None  # the attribute that says whether a value is raw text
    has_mark: bool
    is_closer: bool
    is_whole: bool  # it has its ">"
    is_empty: bool  # it ends in "/>"
    has_other_attributes: bool

    @property
    def is_marked(self) -> bool:
        return self.has_mark or (self.kind == "parameter" and self.string is not None)


class TagReader:
    """Knows the model's tags, and the caller's."""

    def __init__(self, call_words: tuple[str, ...]) -> None:
        self._kinds: dict[str, TagKind] = dict.fromkeys(WRAPPER_WORDS, "wrapper")
        self._kinds |= dict.fromkeys(call_words, "call")
        self._kinds |= {INVOKE_WORD: "invoke", PARAMETER_WORD: "parameter"}
        self.head = _search_for(self._kinds)

    def read(self, text: str, start: int) -> Tag | None:
        """Returns the tag that starts there. HTML and the like are none."""
        limit = start + LONGEST_TAG
        head = _HEAD.match(text, start, limit)
        if head is None:
            return None
        opening, mark, word = head.groups()
        kind = self._kinds.get(word) if mark is None else self._kinds.get(word, "other") if word else "bare"
        if kind is None:
            return None
        attributes: dict[str, str] = {}
        end = head.end()
        for _ in range(_MOST_ATTRIBUTES):
            if not (attribute := _ATTRIBUTE.match(text, end, limit)):
                break
            attributes.setdefault(attribute[1], attribute[2] or attribute[3] or attribute[4] or "")
            end = attribute.end()
        close = _CLOSE.match(text, end, limit)
        name = attributes.get("name")
        tag = Tag(
            kind,
            start,
            close.end() if close else end,
            name,
            attributes.get("string"),
            has_mark=mark is not None,
            is_closer=opening != "<" and name is None,
            is_whole=close is not None,
            is_empty=close is not None and close[1] == "/",
            has_other_attributes=not attributes.keys() <= {"name", "string"},
        )
        return tag if tag.is_whole or tag.is_marked else None

    def may_grow(self, text: str, start: int) -> bool:
        """Whether more text could change what `read` says."""
        if len(text) - start > LONGEST_TAG or _LAST_CHARACTER.search(text, start):
            return False
        head = _HEAD.match(text, start)
        if head is None or head[2] is not None or head[3] in self._kinds:
            return head is not None
        if head.end() == len(text) and any(word.startswith(head[3] or "") for word in self._kinds):
            return True
        return _MARK_BEGUN.match(text, start) is not None


tag_reader = lru_cache(maxsize=16)(TagReader)  # a proxy asks for the same one with every request


def after_space(text: str, start: int) -> int:
    """Returns where what stands next begins."""
    return _SPACE.match(text, start).end()  # type: ignore[union-attr]  # it matches everywhere
