"""The outcome table, what would get the rest of a reply, and the exception for each outcome."""

from __future__ import annotations

from typing import Literal

from dsse._errors import BrokenStreamError, Error, IncompleteError, LimitError, UpstreamError
from dsse._names import ANSWER, BAD_TOOL_CALL, FINISHED, INCOMPLETE, PAUSED_STATUSES, UNFAILED_STATUSES, NextRequest
from dsse._reply.record import Rank, Record
from dsse._scanner.core import plain_copy
from dsse._state.events import Failure

Outcome = Literal["broken", "filtered", "failed", "finished", "incomplete", "truncated", "streaming"]
FINAL = ("finished", "filtered")


def outcome_of(record: Record) -> Outcome:
    outcome = _outcome_without_toasts(record)
    if record.toasts and outcome not in ("broken", "finished", "streaming") and not record.message.index.is_filtered:
        return "failed"
    return outcome


def _outcome_without_toasts(record: Record) -> Outcome:
    index = record.message.index
    status = index.status
    if record.fault is not None and record.is_damaged:
        return "broken"
    if index.is_filtered:
        return "filtered"
    if record.fault is not None or status not in UNFAILED_STATUSES:
        return "failed"
    if index.templates:
        return "filtered"
    if status == FINISHED:
        if record.call_problem and not record.calls:
            return "failed"
        return "finished" if record.calls or index.has_text(ANSWER) else "incomplete"
    if status in PAUSED_STATUSES or record.closed:
        return "incomplete"
    if not record.ended:
        return "streaming"
    return "incomplete" if is_paused(record) else "truncated"


def is_paused(record: Record) -> bool:
    """Of a reply that is not final: whether DeepSeek says that it stopped, and has not merely closed the stream."""
    response = record.message.index.response
    if record.status in PAUSED_STATUSES or record.status == FINISHED:
        return True
    return response.get("auto_continue") is True or response.get("quasi_status") == INCOMPLETE


def request_for(record: Record) -> NextRequest | None:
    """Returns what would get the rest, going by the reply alone and not by its last round."""
    outcome = _outcome_without_toasts(record)
    if outcome in FINAL or record.message_id is None or record.message.index.is_withheld:
        return None
    if outcome == "truncated":
        return "resume_stream"
    if outcome == "incomplete" and not record.toasts:
        return "continue"
    return "continue" if outcome != "broken" and record.status == INCOMPLETE else None


def next_request_of(record: Record) -> NextRequest | None:
    return record.next_request if record.ended or record.refused else request_for(record) or record.next_request


def can_continue(record: Record) -> bool:
    return not record.refused and (record.next_request if record.ended else request_for(record)) is not None


def refusal_of(record: Record) -> str | None:
    """A template is a refusal, unless it only words a failure."""
    index = record.message.index
    return index.template() if index.templates and outcome_of(record) != "failed" else None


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
        cause = "the stream stopped with no ending, as when a connection drops"
    elif record.status == FINISHED:
        cause = "DeepSeek finished without an answer"
    else:
        cause = f"DeepSeek ended the response with status {record.status}, not FINISHED"
    advice = f"; `{next_request_of(record)}` of message {record.message_id!r:.80} would get the rest"
    return IncompleteError(f"the reply is {outcome}: {cause}{advice if can_continue(record) else ''}")


def _failure_of(record: Record) -> Failure:
    if record.fault is not None and isinstance(record.fault.cause, Failure):
        return record.fault.cause
    if record.call_problem is not None and not record.calls and record.status == FINISHED:
        return record.call_problem
    return record.toasts[-1] if record.toasts else Failure()


def _upstream_error(record: Record) -> UpstreamError:
    failure = _failure_of(record)
    reason = failure.reason or record.status or "error"
    message = failure.message or record.message.index.template() or ""
    what = (
        f"the model's tool call cannot be read ({reason})"
        if reason == BAD_TOOL_CALL
        else f"DeepSeek reported {reason[:80]!r}"
    )
    error = UpstreamError(what + (f": {message[:200]!r}" if message else ""))
    error.reason, error.message, error.payload = reason, message, plain_copy(failure.payload)
    error.http_status = failure.http_status
    return error
