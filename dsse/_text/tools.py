"""The public face of tool calls."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dsse._errors import LimitError
from dsse._names import MARKER_OPENINGS
from dsse._scanner.core import MAX_TAGS, TAG_ITEMS, Budget, Sieve
from dsse._text.definitions import Definitions
from dsse._text.grammar import Grammar, Invocation
from dsse._text.lookout import Lookout
from dsse._text.tags import WORD, tag_reader

_STRAY_BACKTICK = "a call stands in Markdown code that never closes, so it may or may not be quoted"


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the model made. A custom tool takes free text, which is `arguments["input"]`."""

    __module__ = "dsse"
    id: str
    name: str
    arguments: dict[str, Any]
    namespace: str | None = None
    is_custom: bool = False


class Found(NamedTuple):
    """What `Tools.find` returns: the text without the markup, the calls, and what could not be read, or None."""

    text: str
    calls: list[ToolCall]
    problem: str | None


@dataclass(slots=True)
class Sifted:
    """`Found`, with what only the parser needs."""

    text: str
    calls: list[ToolCall] = field(default_factory=list)
    problem: str | None = None
    markup: str = ""
    ends_with_its_only_block: bool = False


class Tools:
    """The tools that the model may call, as a request of any of the three APIs lists them.

    `tags` are those that your prompt puts around a call in JSON. Malformed definitions raise ValueError.
    One instance can serve any number of replies, also at once.
    """

    __module__ = "dsse"

    def __init__(self, definitions: Sequence[Mapping[str, Any]], *, tags: Iterable[str] = ("tool_call",)) -> None:
        self._words = tuple(tags)
        if isinstance(tags, str) or not all(isinstance(word, str) and WORD.fullmatch(word) for word in self._words):
            raise ValueError(f"tags must be a list of names with no brackets, such as ['tool_call'], not {tags!r:.80}")
        self._definitions = Definitions(definitions)
        self._tags = tag_reader(self._words)

    def find(self, text: str) -> Found:
        """Finds the calls in any text, as the parser does in an answer."""
        try:
            sifted = sift(self, text, Budget())
        except LimitError as error:
            return Found(Sieve(MARKER_OPENINGS, lookout_for(self)).flush(text), [], str(error))
        return Found(sifted.text, sifted.calls, sifted.problem)


ToolList = Tools | Sequence[Mapping[str, Any]] | None


def as_tools(tools: ToolList) -> Tools | None:
    """Returns None if there is nothing that the model could call."""
    if tools is not None and not isinstance(tools, Tools):
        tools = Tools(tools)
    return tools if tools is not None and tools._definitions.all else None


def lookout_for(tools: Tools) -> Lookout:
    return Lookout(tools._tags, tools._definitions)


def sift(tools: Tools, text: str, budget: Budget) -> Sifted:
    lookout = lookout_for(tools)
    sieve = Sieve(MARKER_OPENINGS, lookout)
    prose = sieve.flush(text)
    if lookout.examined > MAX_TAGS:
        raise LimitError(f"the text has more than {MAX_TAGS:,} tags that look like a call and are none")
    budget.spend_items(TAG_ITEMS * lookout.examined)
    if lookout.unclosed_code is not None:
        return Sifted(prose, problem=_STRAY_BACKTICK, markup=lookout.unclosed_code)
    if sieve.calls_start < 0:
        return Sifted(prose)
    markup = text[sieve.calls_start :]
    reading = Grammar(markup, tools._tags, tools._definitions, budget).read()
    return Sifted(prose, list(map(_call, reading.invocations)), reading.problem, markup, reading.is_one_block)


def _call(invocation: Invocation) -> ToolCall:
    tool = invocation.tool
    return ToolCall(f"call_{os.urandom(12).hex()}", tool.name, invocation.arguments, tool.namespace, tool.is_custom)


def stored_tools(tools: Tools) -> dict[str, Any]:
    """Returns, as plain data, what it takes to find where the calls start."""
    names = [{"name": each.name, "namespace": each.namespace} for each in tools._definitions.all]
    return {"names": names, "tags": list(tools._words)}


def restored_tools(stored: dict[str, Any]) -> Tools:
    definitions = [
        each if each["namespace"] is None else {"type": "namespace", "name": each["namespace"], "tools": [each]}
        for each in stored["names"]
    ]
    return Tools(definitions, tags=stored["tags"])
