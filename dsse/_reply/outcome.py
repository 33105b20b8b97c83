"""The outcome table, and the exception for each outcome."""

from __future__ import annotations

from typing import Literal

from dsse._errors import BrokenStreamError, Error, IncompleteError, LimitError, UpstreamError
from dsse._names import ANSWER, FINISHED, INCOMPLETE, PAUSED_STATUSES, UNFAILED_STATUSES
from dsse._reply.record import Rank, Record
from dsse._scanner.core import plain_copy
from dsse._state.events import Failure

Outcome = Literal["broken", "filtered", "failed", "finished", "incomplete", "truncated", "streaming"]
FINAL = ("finished", "filtered")


def outcome_of(record: Record) -> Outcome:
    index, status = record.message.index, record.status
    if record.fault is not None and record.is_damaged:
        return "broken"
    if index.is_withheld:
        return "filtered"
    if record.fault is not None or status not in UNFAILED_STATUSES:
        return "failed"
    if status == FINISHED:
        return "finished" if index.has_text(ANSWER) else "incomplete"
    if status in PAUSED_STATUSES or record.closed:
        return "incomplete"
    if not record.ended:
        return "streaming"
    paused = index.response.get("auto_continue") is True or index.response.get("quasi_status") == INCOMPLETE
    return "incomplete" if paused else "truncated"


def can_continue(record: Record) -> bool:
    outcome = outcome_of(record)
    resumable = outcome in ("incomplete", "truncated") or (outcome == "failed" and record.status == INCOMPLETE)
    return resumable and record.message_id is not None


def error_for(record: Record) -> Error | None:
    outcome, fault = outcome_of(record), record.fault
    if outcome in FINAL:
        return None
    if outcome == "broken" and fault is not None:
        return (LimitError if fault.rank == Rank.LIMIT else BrokenStreamError)(fault.cause)
    if outcome == "failed":
        return _upstream_error(record)
    if outcome == "streaming":
        return IncompleteError("the reply is still streaming: read the rest, or call end() if there is no more")
    if outcome == "truncated":
        cause, request = "the stream stopped with no ending, as when a connection drops", "resume_stream"
    elif record.status == FINISHED:
        cause, request = "DeepSeek finished without an answer", "continue"
    else:
        cause, request = f"DeepSeek ended the response with status {record.status}, not FINISHED", "continue"
    advice = f"; ask for `{request}` of message {record.message_id!r:.80} and give that to the same Parser"
    return IncompleteError(f"the reply is {outcome}: {cause}{advice if can_continue(record) else ''}")


def _upstream_error(record: Record) -> UpstreamError:
    failure = record.fault.cause if record.fault and isinstance(record.fault.cause, Failure) else Failure()
    reason, message = failure.reason or record.status or "error", failure.message
    error = UpstreamError(f"DeepSeek reported {reason[:80]!r}" + (f": {message[:200]!r}" if message else ""))
    error.reason, error.message, error.payload = reason, message, plain_copy(failure.payload)
    return error
