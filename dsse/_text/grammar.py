"""Reads tool calls from their markup. These calls get run, so whatever is in doubt is a problem and no call."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from dsse._names import INVOKE_WORD, PARAMETER_WORD
from dsse._scanner.core import TAG_ITEMS, Budget
from dsse._text.arguments import Objects, decode, typed
from dsse._text.definitions import Definition, Definitions
from dsse._text.tags import VALUE_END, Tag, TagReader, after_space

_SPACE = re.compile(r"\s*")
_CDATA_OPENING, _CDATA_CLOSING = "<![CDATA[", "]]>"
_REST_OF_A_TAG = re.compile(r"\s*(?:string\s*=|(?!\s)[^<>\n]*>)")
_REST_OF_AN_OBJECT = re.compile(r'(?![\s,]*\{)[^\n<"]*"[^\n<}]*\}')
_PLAIN_CLOSER = re.compile(f"</(?:{PARAMETER_WORD}|{INVOKE_WORD})>")
_ALL_ARGUMENTS = ("arguments", "input")


class ProblemError(Exception):
    """Markup that is clearly a call cannot be read."""


@dataclass(slots=True)
class Invocation:
    tool: Definition  # for one that was not declared, only its name
    arguments: dict[str, Any] = field(default_factory=dict)


@dataclass(slots=True)
class Reading:
    invocations: list[Invocation]
    problem: str | None
    is_one_block: bool  # and nothing else


class Grammar:
    """Reads one text, which begins where the calls start."""

    def __init__(self, markup: str, tags: TagReader, definitions: Definitions, budget: Budget) -> None:
        self._text = markup
        self._tags = tags
        self._definitions = definitions
        self._budget = budget
        self._objects = Objects(markup, budget)
        self._at = 0
        self._done: list[Invocation] = []
        self._waiting: list[Invocation] = []  # from an invoke with no closer on: they count if the wrapper closes
        self._blocks = 0
        self._in_block = False

    def read(self) -> Reading:
        """The first prose after a call ends the turn, as does the first problem. Earlier calls stand."""
        try:
            while (tag := self._next_tag()) is not None and self._read_outer(tag):
                pass
            if self._waiting:
                raise ProblemError(f"the call of {self._waiting[0].tool.name!r:.80} never closes")
            if not self._done:
                raise ProblemError("the markup holds no call")
        except ProblemError as problem:
            return Reading(self._done, str(problem), is_one_block=False)
        return Reading(self._done, None, is_one_block=tag is None and self._at == len(self._text) and self._blocks < 2)

    def _next_tag(self) -> Tag | None:
        """Passes white space, and then the tag if there is one."""
        self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]  # it matches everywhere
        tag = self._tag_at(self._at)
        if tag is not None:
            self._at = tag.end
        return tag

    def _tag_at(self, start: int) -> Tag | None:
        self._budget.spend_items(TAG_ITEMS)
        return self._tags.read(self._text, start)

    def _object_follows(self) -> bool:
        return self._text.startswith("{", after_space(self._text, self._at))

    def _read_outer(self, tag: Tag) -> bool:
        """Takes a tag that is outside any invoke. Returns whether the calls go on."""
        if tag.is_closer:
            self._read_outer_closer(tag)
        elif tag.kind == "parameter" or tag.string is not None:
            raise ProblemError("a parameter stands outside any invoke, so the tool has no name")
        elif tag.kind == "other" and (self._done or tag.name is not None):
            return False  # such as an invented result
        elif tag.kind != "invoke" and self._object_follows():
            self._keep(self._read_object(tag), is_closed=tag.kind != "bare" or self._read_closer(tag))
        elif tag.kind == "invoke" or tag.name is not None:
            invocation = self._read_object(tag) if self._object_follows() else self._read_parameters(tag)
            is_closed = tag.is_empty or self._read_closer(tag)
            if is_closed or invocation.arguments or not self._text.startswith("</", tag.start):  # else only a closer
                self._keep(invocation, is_closed=is_closed)
        else:
            self._blocks, self._in_block = self._blocks + 1, True
        return True

    def _read_outer_closer(self, tag: Tag) -> None:
        if tag.kind in ("wrapper", "call"):
            self._done += self._waiting
            self._waiting = []
            self._in_block &= tag.kind == "call"
        elif tag.start == 0:  # as when a backtick in a value has closed a stray one before the call
            raise ProblemError("a call closes that never opened")

    def _keep(self, invocation: Invocation, *, is_closed: bool) -> None:
        if not self._in_block:
            self._blocks, self._in_block = self._blocks + 1, True
        invocation.arguments = self._unwrapped(invocation)
        (self._done if is_closed and not self._waiting else self._waiting).append(invocation)

    def _read_closer(self, opener: Tag) -> bool:
        """Passes an invoke's own closer, and returns whether it had one."""
        while (tag := self._next_tag()) is not None and tag.is_closer and tag.kind == "parameter":
            pass
        if tag is None:
            raise ProblemError("an invoke never closes" if self._at == len(self._text) else "an invoke holds prose")
        if tag.is_closer and tag.kind in (opener.kind, "invoke", "bare", "other"):
            return True
        if not tag.is_closer and tag.kind != opener.kind:
            raise ProblemError("an invoke holds a tag that does not belong there")
        self._at = tag.start
        return False

    def _read_object(self, tag: Tag) -> Invocation:
        """It is the arguments if the tag has the name, and else holds both."""
        try:
            fields = self._objects.decode_at(after_space(self._text, self._at))
        except ValueError as error:
            raise ProblemError(f"a call's JSON is not valid: {error}") from None
        self._at = self._objects.end
        following = self._tag_at(after_space(self._text, self._at))
        if _REST_OF_AN_OBJECT.match(self._text, self._at) or (following is not None and _opens_parameter(following)):
            raise ProblemError("more arguments follow a call's JSON")
        if tag.name is not None:
            return Invocation(self._tool(tag.name), fields)
        tool = self._tool(fields.get("name"))
        if "arguments" not in fields and not fields.keys() <= {"name", "id", "type"}:
            raise ProblemError(f"the call of {tool.name!r:.80} has no `arguments`")
        return Invocation(tool, {} if fields.get("arguments") in (None, "") else self._object_in(fields["arguments"]))

    def _read_parameters(self, invoke: Tag) -> Invocation:
        invocation = Invocation(self._tool(invoke.name))
        while not invoke.is_empty and (tag := self._next_tag()) is not None:
            if not _opens_parameter(tag):
                if tag.is_closer and tag.kind == "parameter":
                    continue
                self._at = tag.start
                break
            if not tag.name:
                raise ProblemError("a parameter has no name")
            raw = "" if tag.is_empty else self._read_value(tag, invocation.tool)
            value = typed(raw, invocation.tool.types_of(tag.name), tag.string, self._budget)
            if invocation.arguments.setdefault(tag.name, value) != value:
                raise ProblemError(f"the parameter {tag.name!r:.80} has two values")
        return invocation

    def _read_value(self, opener: Tag, tool: Definition) -> str:
        """A value is raw: nothing is trimmed, and no entity is decoded."""
        text = self._text
        if not opener.is_whole and (opener.has_other_attributes or _REST_OF_A_TAG.match(text, self._at)):
            raise ProblemError(f"it is unclear where the value of {opener.name!r:.80} begins")
        unwrapped = self._read_cdata()
        end = self._value_end(opener)
        raw, after = text[self._at : end.start], after_space(text, end.end)
        if _opens_parameter(end) and tool.declares(end.name):
            is_own_closer = text.startswith("</", end.start)  # merged with the next opener
            self._at = end.start
        elif end.is_closer and (after == len(text) or self._tag_at(after) is not None):
            is_own_closer = end.kind in ("parameter", "bare", "other")
            self._at = end.end if is_own_closer else end.start
        else:
            raise ProblemError(f"the value of {opener.name!r:.80} holds a tag, so it is unclear where it ends")
        if not is_own_closer:
            raw = raw.removesuffix("\r\n") if raw.endswith("\r\n") else raw.removesuffix("\n")
            if closer := _PLAIN_CLOSER.search(raw):
                raise ProblemError(f"it is unclear whether {closer[0]} belongs to the value of {opener.name!r:.80}")
        return raw if unwrapped is None else unwrapped + ("" if raw.isspace() else raw)

    def _read_cdata(self) -> str | None:
        """Passes the CDATA sections that a value begins with, and returns what they hold."""
        text, start, pieces = self._text, after_space(self._text, self._at), []
        while text.startswith(_CDATA_OPENING, start):
            self._budget.spend_items(1)
            end = text.find(_CDATA_CLOSING, start)
            if end < 0:
                raise ProblemError("a CDATA section never closes")
            pieces.append(text[start + len(_CDATA_OPENING) : end])
            self._at = start = end + len(_CDATA_CLOSING)
        return "".join(pieces) if pieces else None

    def _value_end(self, opener: Tag) -> Tag:
        """Returns the next marked tag, or a plain parameter's balanced closer."""
        depth = 1
        for place in VALUE_END.finditer(self._text, self._at):
            tag = self._tag_at(place.start())
            if tag is not None and tag.is_marked:
                return tag
            if tag is not None and not opener.has_mark and tag.kind == "parameter" and not tag.is_empty:
                depth += -1 if self._text.startswith("</", tag.start) else 1
                if depth == 0:
                    return tag
        raise ProblemError(f"the value of {opener.name!r:.80} never ends")

    def _unwrapped(self, invocation: Invocation) -> dict[str, Any]:
        """A lone `arguments` or `input` that the tool does not declare holds them all."""
        if len(invocation.arguments) == 1:
            ((name, value),) = invocation.arguments.items()
            is_object = type(value) is dict or (type(value) is str and value.lstrip().startswith("{"))
            if name in _ALL_ARGUMENTS and is_object and not invocation.tool.declares(name):
                return self._object_in(value)
        return invocation.arguments

    def _object_in(self, value: object) -> dict[str, Any]:
        try:
            fields = decode(value, self._budget) if type(value) is str else value
        except ValueError as error:
            raise ProblemError(f"a call's arguments are not valid JSON: {error}") from None
        if type(fields) is not dict:
            raise ProblemError("a call's arguments are no JSON object")
        return fields

    def _tool(self, name: object) -> Definition:
        """A call of a tool that was not declared is passed on: the client's complaint teaches the model."""
        if type(name) is not str or not name.strip():
            raise ProblemError("a call has no name")
        return self._definitions.find(name) or Definition(name, {})


def _opens_parameter(tag: Tag) -> bool:
    return not tag.is_closer and (tag.kind == "parameter" or (tag.kind == "bare" and tag.name is not None))
