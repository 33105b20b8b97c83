"""The exceptions. Each carries the reply as far as it got."""

from typing import TYPE_CHECKING, Any

from dsse._names import BUSY_REASON, ERROR_KINDS, ErrorKind

if TYPE_CHECKING:
    from dsse._reply.reply import Reply


class Error(Exception):
    """The base of all that dsse raises about a stream. `reply` holds everything that came before.

    `events` and `EventParser` build no reply, so on their `LimitError` it is None.
    """

    __module__ = "dsse"
    reply: "Reply" = None  # type: ignore[assignment]  # the one exception is not worth a None check in every handler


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
    `http_status` is the response's, if that was the failure or came with it.
    """

    __module__ = "dsse"
    reason: str = ""
    message: str = ""
    payload: Any = None
    http_status: int | None = None

    @property
    def kind(self) -> ErrorKind:
        """What sort of failure it is, for a caller who has to decide what to do."""
        if BUSY_REASON in self.reason:
            return "rate_limit"
        return ERROR_KINDS.get(self.reason) or ERROR_KINDS.get(f"http_{self.http_status}", "other")


def is_error_status(http_status: int) -> bool:
    """0 stands for a source that has no status."""
    return http_status != 0 and not 200 <= http_status < 300
