"""What a proxy's client is told about an exception."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from dsse._errors import Error, IncompleteError, LimitError, UpstreamError
from dsse._names import ErrorKind
from dsse._text.definitions import DefinitionError

ProblemKind = ErrorKind | Literal["bad_request"]

# The other kinds get 502. Trouble with the account is not the client's, and asking again will not help.
_STATUSES: dict[ProblemKind, int] = {
    "bad_request": 400,
    "too_long": 400,
    "rate_limit": 429,
    "auth": 503,
    "muted": 503,
    "blocked": 503,
}
_TYPES = {400: "invalid_request_error", 429: "rate_limit_error"}


class ErrorResponse(NamedTuple):
    status: int
    headers: dict[str, str]
    body: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    code: str
    kind: ProblemKind = "other"

    @property
    def status(self) -> int:
        return _STATUSES.get(self.kind, 502)

    @property
    def headers(self) -> dict[str, str]:
        return {"x-should-retry": "false"} if self.status == 503 else {}

    @property
    def type(self) -> str:
        """The clients of all three APIs know these names."""
        return _TYPES.get(self.status, "api_error")


RETRACTED = Problem("DeepSeek rewrote text that was already sent", "retracted")


def problem_of(exception: BaseException) -> Problem:
    if isinstance(exception, UpstreamError):
        # A complaint about a token may quote it.
        message = f"DeepSeek refused the proxy's token ({exception.reason!r:.80})" if exception.kind == "auth" else None
        return Problem(message or str(exception), exception.reason, exception.kind)
    if isinstance(exception, IncompleteError):
        return Problem("the stream from DeepSeek stopped before the end of the reply", "truncated")
    if isinstance(exception, Error):
        return Problem(str(exception), "limit" if isinstance(exception, LimitError) else "broken")
    if isinstance(exception, DefinitionError):
        return Problem(str(exception), "invalid_tools", "bad_request")
    # Its text may hold the upstream's address or token.
    return Problem(f"reading from DeepSeek failed with {type(exception).__name__}", "source_error")
