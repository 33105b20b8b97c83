"""Turns the files that people save into turns. These readers sit beside the parser, and hand it plain streams."""

from __future__ import annotations

from dsse._inputs import SyncSource
from dsse._saved.turn import Turn
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES
from dsse._text.tools import ToolList

__all__ = ["Turn", "load"]


def load(
    source: SyncSource,
    *,
    tools: ToolList = None,
    max_event_bytes: int = MAX_EVENT_BYTES,
    max_stream_bytes: int = MAX_STREAM_BYTES,
) -> list[Turn]:
    """Returns the turns of a saved file, in its order.

    The file is a HAR, a `history_messages` body, the rows of DevTools' EventStream tab, or a recording of
    one or more replies. `source` and `tools` are as for `parse`, and the limits hold for each reply.
    A file with no reply at all raises `BrokenStreamError`; a bad reply shows in its `outcome`.
    """
    # Their patterns take longer to compile than a reply takes to parse, so `import dsse` leaves them out.
    from dsse._saved import drafts, files  # noqa: PLC0415

    desk = drafts.Desk(tools=tools, max_event_bytes=max_event_bytes, max_stream_bytes=max_stream_bytes)
    with files.opened(source) as file:
        found = files.drafts_in(file, desk)
    if found[0].is_stand_in:
        found[0].reply.check()
    return [draft.turn() for draft in found]
