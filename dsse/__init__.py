"""Parses DeepSeek's web chat stream: Server-Sent Events that carry JSON patches.

reply = dsse.parse(body)             # all at once
for delta in dsse.stream(response):  # as it arrives
    print(delta.text, end="")
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from dsse._api import aevents, aparse, astream, events, parse, stream
from dsse._errors import BrokenStreamError, Error, IncompleteError, LimitError, UpstreamError
from dsse._names import ErrorKind, NextRequest
from dsse._parser import Parser
from dsse._reading.delivery import DeltaKind
from dsse._reply.citations import Citation, Source
from dsse._reply.outcome import Outcome
from dsse._reply.reply import Reply
from dsse._rounds import Rounds
from dsse._saved import Turn, load
from dsse._scanner.core import AsyncEventStream, AsyncStream, Delta, Event, EventParser, EventStream, Stream
from dsse._state.changes import Unknown
from dsse._text.calls import Found, ToolCall
from dsse._text.markers import Markers
from dsse._text.tools import Tools

__version__ = "0.2.0"

__all__ = [
    "AsyncEventStream",
    "AsyncStream",
    "BrokenStreamError",
    "Citation",
    "Delta",
    "DeltaKind",
    "Error",
    "ErrorKind",
    "Event",
    "EventParser",
    "EventStream",
    "Found",
    "IncompleteError",
    "LimitError",
    "Markers",
    "NextRequest",
    "Outcome",
    "Parser",
    "Reply",
    "Rounds",
    "Source",
    "Stream",
    "ToolCall",
    "Tools",
    "Turn",
    "Unknown",
    "UpstreamError",
    "aevents",
    "aparse",
    "astream",
    "events",
    "load",
    "parse",
    "stream",
]

if TYPE_CHECKING:
    from dsse import anthropic as anthropic
    from dsse import openai as openai
    from dsse import responses as responses
    from dsse import starlette as starlette
else:

    def __getattr__(name: str) -> object:
        if name in ("anthropic", "openai", "responses", "starlette"):
            return _import_module(f"dsse.{name}")
        raise AttributeError(f"module 'dsse' has no attribute {name!r}")
