"""The read-only view of a reply."""

from __future__ import annotations

from typing import Any

from dsse._errors import Error, LimitError, UpstreamError
from dsse._names import ANSWER, THINKING, NextRequest
from dsse._reply.citations import Citation, Source, citations_in, marked_pages, page_dicts_in, pages_in
from dsse._reply.outcome import FINAL, Outcome, can_continue, error_for, next_request_of, outcome_of, refusal_of
from dsse._reply.record import Record
from dsse._reply.storage import restore, store
from dsse._scanner.core import MAX_CITED_CHARACTERS, plain_copy
from dsse._state.changes import Unknown
from dsse._text.calls import ToolCall
from dsse._text.markers import Markers, check_markers
from dsse._text.visible import visible_answer

_PLAIN_FIELDS = (
    "outcome",
    "status",
    "can_continue",
    "next_request",
    "message_id",
    "parent_id",
    "title",
    "text",
    "thinking",
    "refusal",
    "withdrawn_text",
    "withdrawn_thinking",
    "tips",
    "thinking_seconds",
    "accumulated_token_usage",
)


class Reply:
    """One reply from DeepSeek. It is a live view: while its parser runs, it changes."""

    __module__ = "dsse"
    __slots__ = ("_record",)

    def __init__(self, record: Record) -> None:
        self._record = record

    @property
    def text(self) -> str:
        """The answer exactly as DeepSeek's page shows it, markers kept. For a filtered reply, the refusal."""
        shown = self._record.shown.index
        return (self.refusal or "") if shown.is_withheld else shown.text(ANSWER)

    @property
    def thinking(self) -> str:
        """The reasoning. For a filtered reply, ""."""
        return self._record.shown.index.text(THINKING)

    @property
    def refusal(self) -> str | None:
        """The content filter's template, or None."""
        return refusal_of(self._record)

    @property
    def withdrawn_text(self) -> str:
        """The answer that the last `retract` discarded, or ""."""
        return self._record.shown.withdrawn_text

    @property
    def withdrawn_thinking(self) -> str:
        """The reasoning that the last `retract` discarded, or ""."""
        return self._record.shown.withdrawn_thinking

    @property
    def outcome(self) -> Outcome:
        """How the reply stands. Only "finished" and "filtered" are final answers."""
        return outcome_of(self._record)

    @property
    def status(self) -> str | None:
        """DeepSeek's own status word, such as "WIP" or "FINISHED"."""
        return self._record.status

    @property
    def can_continue(self) -> bool:
        """Whether to ask for the rest now. After a refused round it is false, though `next_request` stands."""
        return can_continue(self._record)

    @property
    def next_request(self) -> NextRequest | None:
        """The request that would get the rest: "continue", "resume_stream" or None."""
        return next_request_of(self._record)

    @property
    def tool_calls(self) -> list[ToolCall]:
        """The calls of the `tools` that the parser was given. There are none unless the reply is finished."""
        return list(self._record.calls) if self._record.calls and self.outcome == "finished" else []

    @property
    def error(self) -> Error | None:
        """A new instance of what `check` would raise, or None."""
        error = error_for(self._record)
        if error is not None:
            error.reply = self
        return error

    def check(self) -> None:
        """Raises a `dsse.Error` unless the reply is finished or filtered."""
        if outcome_of(self._record) not in FINAL:
            raise self.error  # type: ignore[misc]  # not None; a local name for it would form a cycle

    @property
    def message_id(self) -> int | str | None:
        """This reply's id: the `parent_message_id` of the next turn."""
        return self._record.message_id

    @property
    def parent_id(self) -> int | str | None:
        """The id of the message that this one answers."""
        return self._record.parent_id

    @property
    def title(self) -> str | None:
        """The title that DeepSeek gave the conversation, if it sent one."""
        return self._record.title

    @property
    def tips(self) -> list[str]:
        """Notices that are shown beside the answer, and hints that are no errors."""
        return self._record.shown.index.tips() + self._record.hints

    @property
    def thinking_seconds(self) -> float | None:
        """How long all the reasoning took."""
        return self._record.shown.index.thinking_seconds()

    @property
    def accumulated_token_usage(self) -> int | None:
        """DeepSeek's count of prompt, files and answer. It leaves out the reasoning."""
        usage = self._record.message.index.response.get("accumulated_token_usage")
        return usage if type(usage) is int else None

    @property
    def citations(self) -> list[Citation]:
        """One for each marker in `text`."""
        return citations_in(self._record.shown.index, self._record.tools)

    @property
    def sources(self) -> list[Source]:
        """Every page that was found or opened, cited or not, once."""
        return pages_in(self._record.shown.index)

    def render(self, markers: Markers = "keep") -> str:
        """Returns the visible text: `text` without tool calls, and with its markers kept, stripped or linked."""
        check_markers(markers)
        shown = self._record.shown.index
        return self.text if shown.is_withheld else visible_answer(shown, markers, self._record.tools)

    @property
    def state(self) -> dict[str, Any]:
        """A copy of the whole tree, unknown keys included."""
        return plain_copy(self._record.message.root)

    @property
    def unknown(self) -> list[Unknown]:
        """What dsse did not know: the first of each name, and at most 1,000."""
        return list(self._record.unknown.values())

    def to_dict(self) -> dict[str, Any]:
        """Returns every field as plain JSON. A citation's `sources` are URLs there; too many raise LimitError."""
        return {name: getattr(self, name) for name in _PLAIN_FIELDS} | {
            "error": _error_to_dict(self.error),
            "tool_calls": [_call_to_dict(call) for call in self.tool_calls],
            "citations": _citations_to_dicts(self),
            "sources": page_dicts_in(self._record.shown.index),
            "unknown": [{"what": u.what, "name": u.name, "payload": plain_copy(u.payload)} for u in self.unknown],
            "state": self.state,
        }

    def __getstate__(self) -> dict[str, Any]:
        return store(self._record)

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self._record = restore(stored)

    def __repr__(self) -> str:
        text = self.text
        return f"<Reply {self.outcome}, message_id={self.message_id!r}, text={text[:40]!r}{'...' * (len(text) > 40)}>"


def record_of(reply: Reply) -> Record:
    return reply._record


def _error_to_dict(error: Error | None) -> dict[str, Any] | None:
    if error is None:
        return None
    reason, kind = (error.reason, error.kind) if isinstance(error, UpstreamError) else (None, None)
    return {"type": type(error).__name__, "message": str(error), "reason": reason, "kind": kind}


def _call_to_dict(call: ToolCall) -> dict[str, Any]:
    arguments = plain_copy(call.arguments)
    return {
        "id": call.id,
        "name": call.name,
        "arguments": arguments,
        "namespace": call.namespace,
        "is_custom": call.is_custom,
    }


def _citations_to_dicts(reply: Reply) -> list[dict[str, Any]]:
    record, dicts, characters = record_of(reply), [], 0
    for marker, end, pages in marked_pages(record.shown.index, record.tools):
        urls = list(pages)
        characters += sum(map(len, urls)) + len('"",') * len(urls)
        if characters > MAX_CITED_CHARACTERS:
            error = LimitError(f"the citations repeat more than {MAX_CITED_CHARACTERS:,} characters of URLs")
            error.reply = reply
            raise error
        dicts.append({"marker": marker, "start": end - len(marker), "end": end, "sources": urls})
    return dicts
