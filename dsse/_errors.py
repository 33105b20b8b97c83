"""The exceptions. Each carries the reply as far as it got."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dsse._reply.reply import Reply


class Error(Exception):
    """The base of all that dsse raises about a stream. `reply` holds everything that came before.

    `events` and `EventParser` build no reply, so on their `LimitError` it is None.
    """

    __module__ = "dsse"
    reply: Reply = None  # type: ignore[assignment]  # the one exception is not worth a None check in every handler


class BrokenStreamError(Error):
    """The input is damaged, or is not one DeepSeek reply."""

    __module__ = "dsse"


class LimitError(BrokenStreamError):
    """The input passed a limit on size or depth."""

    __module__ = "dsse"


class IncompleteError(Error):
    """The reply stopped before its end. `reply.can_continue` says whether the rest can be requested."""

    __module__ = "dsse"


class UpstreamError(Error):
    """DeepSeek reported a failure.

    `reason` is its stable name, such as "rate_limit_reached" or "http_429". `message` is DeepSeek's
    own wording, which may be localised or empty. `payload` is the JSON that it came in, or None.
    """

    __module__ = "dsse"
    reason: str = ""
    message: str = ""
    payload: Any = None
