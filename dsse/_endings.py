"""The outcome table, and the exception for each outcome."""

from __future__ import annotations

from dsse._errors import BrokenStreamError, Error, IncompleteError, LimitError, UpstreamError
from dsse._fragments import ANSWER
from dsse._scanner import plain_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from dsse._record import Record

    Outcome = Literal["broken", "filtered", "failed", "finished", "incomplete", "truncated", "streaming"]

_UNFAILED_STATUSES = frozenset([None, "WIP", "FINISHED", "CONTENT_FILTER", "INCOMPLETE", "AUTO_CONTINUE"])
KNOWN_STATUSES = _UNFAILED_STATUSES | {"CONTEXT_LENGTH_EXCEEDED", "TIMEOUT", "FAILED"}


def outcome_of(record: Record) -> Outcome:
    status = record.status
    if record.fatal or record.damage:
        return "broken"
    if record.outline.withheld:
        return "filtered"
    if record.failure or status not in _UNFAILED_STATUSES:
        return "failed"
    if status == "FINISHED":
        return "finished" if record.outline.has_text(ANSWER) else "incomplete"
    if status in ("INCOMPLETE", "AUTO_CONTINUE") or record.closed:
        return "incomplete"
    if not record.ended:
        return "streaming"
    response = record.outline.response
    paused = response.get("auto_continue") is True or response.get("quasi_status") == "INCOMPLETE"
    return "incomplete" if paused else "truncated"


def can_continue(record: Record) -> bool:
    outcome = outcome_of(record)
    resumable = outcome in ("incomplete", "truncated") or (outcome == "failed" and record.status == "INCOMPLETE")
    return resumable and record.message_id is not None


def error_for(record: Record) -> Error | None:
    outcome = outcome_of(record)
    if outcome in ("finished", "filtered"):
        return None
    if outcome == "broken":
        return (LimitError if record.over_limit else BrokenStreamError)(record.fatal or record.damage)
    if outcome == "failed":
        return _upstream_error(record)
    if outcome == "streaming":
        return IncompleteError("the reply is still streaming: read the rest, or call end() if there is no more")
    if outcome == "truncated":
        cause, request = "the stream stopped with no ending, as when a connection drops", "resume_stream"
    elif record.status == "FINISHED":
        cause, request = "DeepSeek finished without an answer", "continue"
    else:
        cause, request = f"DeepSeek ended the response with status {record.status}, not FINISHED", "continue"
    advice = f"; ask for `{request}` of message {record.message_id!r:.80} and give that to the same Parser"
    return IncompleteError(f"the reply is {outcome}: {cause}{advice if can_continue(record) else ''}")


def _upstream_error(record: Record) -> UpstreamError:
    reason, message, payload = record.failure or ("", "", None)
    reason = reason or record.status or "error"
    error = UpstreamError(f"DeepSeek reported {reason[:80]!r}" + (f": {message[:200]!r}" if message else ""))
    error.reason, error.message, error.payload = reason, message, plain_copy(payload)
    return error
