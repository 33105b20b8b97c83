"""Parses DeepSeek's web chat stream: Server-Sent Events that carry JSON patches.

reply = dsse.parse(body)             # all at once
for delta in dsse.stream(response):  # as it arrives
    print(delta.text, end="")
"""

from importlib import import_module as _import_module

from dsse._api import aevents, aparse, astream, events, parse, stream
from dsse._citations import Citation, Source
from dsse._errors import BrokenStreamError, Error, IncompleteError, LimitError, UpstreamError
from dsse._parser import Parser
from dsse._record import Unknown
from dsse._reply import Reply
from dsse._scanner import AsyncStream, Delta, Event, EventParser, Stream

__version__ = "0.1.0"

__all__ = [
    "AsyncStream",
    "BrokenStreamError",
    "Citation",
    "Delta",
    "Error",
    "Event",
    "EventParser",
    "IncompleteError",
    "LimitError",
    "Parser",
    "Reply",
    "Source",
    "Stream",
    "Unknown",
    "UpstreamError",
    "aevents",
    "aparse",
    "astream",
    "events",
    "parse",
    "stream",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dsse import anthropic as anthropic
    from dsse import openai as openai
else:

    def __getattr__(name: str) -> object:
        if name in ("openai", "anthropic"):
            return _import_module(f"dsse.{name}")
        raise AttributeError(f"module 'dsse' has no attribute {name!r}")
