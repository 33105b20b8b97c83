"""What a parser lets an observer see that its deltas do not show."""

from __future__ import annotations

from dataclasses import dataclass, field

from dsse._reply.record import NO_MESSAGE
from dsse._state.message import Message
from dsse._state.paths import Path


@dataclass
class Trace:
    """The reader writes it. With a trace the hot path is off, so that no frame is missed."""

    events: list[str] = field(default_factory=list)  # the name of each frame
    paths: list[Path] = field(default_factory=list)  # of each patch that is no batch
    message: Message = NO_MESSAGE
    snapshots: int = 0
