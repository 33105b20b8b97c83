"""Tool calls, as values."""

from dataclasses import dataclass
from typing import Any, NamedTuple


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


class Sifted(NamedTuple):
    """`Found`, with what only the parser needs."""

    text: str
    calls: list[ToolCall]
    problem: str | None = None
    markup: str = ""
    ends_with_its_only_block: bool = False
