"""The public face of tool calls."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dsse._errors import LimitError
from dsse._names import MARKER_OPENINGS
from dsse._scanner.core import Budget, Sieve
from dsse._text.calls import Found, Sifted


class Tools:
    """The tools that the model may call, as a request of any of the three APIs lists them.

    `tags` are those that your prompt puts around a call in JSON. Malformed definitions raise ValueError.
    One instance can serve any number of replies, also at once.
    """

    __module__ = "dsse"

    def __init__(self, definitions: Sequence[Mapping[str, Any]], *, tags: Iterable[str] = ("tool_call",)) -> None:
        from dsse._text.finder import Finder  # noqa: PLC0415 (the grammar would nearly double the time of `import dsse`)

        self._finder = Finder(definitions, tags)

    def find(self, text: str) -> Found:
        """Finds the calls in any text, as the parser does in an answer."""
        try:
            sifted = sift(self, text, Budget())
        except LimitError as error:
            return Found(answer_sieve(self).flush(text), [], str(error))
        return Found(sifted.text, sifted.calls, sifted.problem)


ToolList = Tools | Sequence[Mapping[str, Any]] | None


def as_tools(tools: ToolList) -> Tools | None:
    """Returns None if there is nothing that the model could call."""
    if tools is not None and not isinstance(tools, Tools):
        tools = Tools(tools)
    return tools if tools is not None and tools._finder.definitions.all else None


def answer_sieve(tools: Tools | None) -> Sieve:
    return Sieve(MARKER_OPENINGS, None if tools is None else tools._finder.lookout())


def sift(tools: Tools, text: str, budget: Budget) -> Sifted:
    return tools._finder.sift(text, budget)


def stored_tools(tools: Tools) -> dict[str, Any]:
    """Returns, as plain data, what it takes to find where the calls start."""
    names = [{"name": each.name, "namespace": each.namespace} for each in tools._finder.definitions.all]
    return {"names": names, "tags": list(tools._finder.words)}


def restored_tools(stored: dict[str, Any]) -> Tools:
    definitions = [
        each if each["namespace"] is None else {"type": "namespace", "name": each["namespace"], "tools": [each]}
        for each in stored["names"]
    ]
    return Tools(definitions, tags=stored["tags"])
