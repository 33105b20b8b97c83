"""What a parser lets an observer see that its deltas do not show."""

from __future__ import annotations

from dsse._reply.record import NO_MESSAGE
from dsse._state.message import Message
from dsse._state.paths import Path


class Trace:
    """The reader writes it. It has every frame but the bare tokens of the hot path, which repeat the last path."""

    def __init__(self) -> None:
        self.events: list[str] = []  # the name of each frame
        self.paths: list[Path] = []  # of each patch that is no batch
        self.message: Message = NO_MESSAGE
        self.snapshots = 0
