"""One HTTP response (a round): what it held besides frames, and what it lacked. It returns what it finds."""

from __future__ import annotations

import re
from collections.abc import Set
from dataclasses import replace
from typing import Any, Literal

import orjson

from dsse._errors import BrokenStreamError, LimitError, is_error_status
from dsse._names import CHALLENGE_STATUS, EVENTS
from dsse._reading.diagnoses import (
    EMPTY,
    MAYBE_SAVED,
    OPENAI_STYLE,
    SAVED_FILES,
    har_in,
    identify,
    is_cut_start,
    saved_kind,
    why_lost,
)
from dsse._reply.record import Fault, Rank
from dsse._scanner.core import Budget, spend_json
from dsse._state.changes import Finding, Lost, Unknown
from dsse._state.events import Failure

Frame = dict[str, Any]
# What has come from DeepSeek. "event" is one of its events, or an error body.
Sign = Literal["snapshot", "patch", "session", "event"]

_HOLDS_A_VALUE = b'"v":'
_LONGEST_NAME = 64
_OPENING_BYTES = 4096
_DISPENSABLE = ("title", "session", "aside")  # events whose loss leaves the answer as it is


class Round:
    _failure: Failure | None = None
    _foreign: bytes | None = None  # the first thing that came, if it was not from DeepSeek
    _opening = b""  # the first lines that were no frames, by which a saved file is known
    _has_choices = False
    _has_framing = False  # something that a healthy stream starts with
    _in_headers = False
    _document: bytearray | None = None  # JSON that is spread over several lines
    _open_objects = 0  # in the document, going by how its lines start and end

    def __init__(self, signs: Set[Sign], budget: Budget, http_status: int) -> None:
        self._signs = signs
        self._budget = budget
        self._real_status = http_status  # which no line of its body can overrule, if it is an error
        self._http_status = http_status  # or that of headers that were saved with the body

    def note_start(self) -> None:
        self._in_headers = False

    def note_failure(self, failure: Failure) -> None:
        self._failure = failure

    def has_error_status(self) -> bool:
        return is_error_status(self._http_status)

    def note_foreign(self, thing: bytes | Frame) -> None:
        if self._foreign is None and not self._signs:
            self._foreign = thing if isinstance(thing, bytes) else orjson.dumps(thing)

    def stray(self, line: bytes, *, terminated: bool) -> Frame | Finding | None:
        """Takes a line that is no data line. Returns a frame if it is one, or completes one."""
        self._screen(line)
        if self._document is not None:
            return self._continue_document(self._document, line)
        if line[:1].isspace() and (frame := self._load(line)) is not None:
            return frame
        if line.lstrip() == b"{" and terminated:
            self._document, self._open_objects = bytearray(line), 1
            return None
        self._count_stray_line()
        if b"data:" not in line and self._is_header(line):
            return None
        if not terminated:
            return self.cut(line)
        if line.startswith(b"{") and not self._signs and _HOLDS_A_VALUE not in line:
            self._document, self._open_objects = bytearray(line), 1
            return None
        if _HOLDS_A_VALUE in line and not line.startswith(b"{"):
            return self._lose(line, f"expected `data: ` and a frame, got {identify(line)}")
        return self._no_frame(line, line.partition(b":")[0])

    def not_a_frame(self, payload: bytes, name: str | None) -> Finding | None:
        """Takes a terminated payload that is no JSON object."""
        self._screen(payload)
        self._count_stray_line()
        if name is not None and EVENTS.get(name) in _DISPENSABLE and _HOLDS_A_VALUE not in payload:
            return Unknown("payload", name, payload.decode(errors="replace"))
        return self._no_frame(payload, b"data" if name is None else name.encode(errors="replace"))

    def unknown_payload(self, payload: Frame) -> Unknown | None:
        """Takes an object that is no patch, no event and no error."""
        text = orjson.dumps(payload)
        self._screen(text)
        self.note_foreign(text)
        if "code" in payload:  # the success of some other request, such as an upload
            return None
        if "choices" in payload:
            self._has_choices = True
        return Unknown("payload", "choices" if "choices" in payload else ",".join(payload)[:_LONGEST_NAME], payload)

    def cut(self, text: bytes) -> Lost | None:
        """Takes the line or payload that the round stopped in."""
        if self._signs or is_cut_start(text):
            self._has_framing = True
        else:
            self.note_foreign(text)
        first, _, rest = text.partition(b"\n")
        if rest.startswith(b"{") and _HOLDS_A_VALUE in rest:  # with no blank lines, a bad frame swallows the rest
            return self._lose(first, why_lost(first))
        return None

    def close_document(self, *, terminated: bool) -> Frame | Finding | None:
        if self._document is None:
            return None
        payload, self._document = bytes(self._document), None
        self._screen(payload)
        frame = self._load(payload)
        if frame is None and (terminated or _HOLDS_A_VALUE in payload):
            return self.not_a_frame(payload, None)
        if frame is None:
            self.note_foreign(payload)
        return frame

    def judge(self, *, is_damaged: bool, may_be_empty: bool) -> Fault | None:
        """Returns what is wrong with the round as a whole."""
        status = self._http_status
        if is_error_status(status) or (status == CHALLENGE_STATUS and not self._signs):
            failure = self._failure or Failure("", (self._foreign or b"")[:200].decode(errors="replace"))
            return Fault(Rank.FAILURE, replace(failure, reason=failure.reason or f"http_{status}", http_status=status))
        if self._has_choices and "patch" not in self._signs:
            return Fault(Rank.DAMAGE, f"expected a DeepSeek web chat stream, got {OPENAI_STYLE}")
        if self._signs:
            return None
        if self._foreign is None:
            is_empty = not may_be_empty and not self._has_framing
            return Fault(Rank.DAMAGE, f"expected a DeepSeek stream, got {EMPTY}") if is_empty else None
        if kind := saved_kind(self._opening):
            return Fault(Rank.DAMAGE, f"expected a DeepSeek stream, got {SAVED_FILES[kind]}")
        if is_damaged and self._foreign.startswith(b"{"):  # the lost frame says it better
            return None
        return Fault(Rank.DAMAGE, f"expected a DeepSeek stream, but the input starts with {identify(self._foreign)}")

    def explain_limit(self) -> str:
        """Returns what to add to a limit's message, if what passed it was no stream."""
        if self._signs:
            return ""
        if kind := saved_kind(self._opening):
            return f"; the input is {SAVED_FILES[kind]}"
        if self._foreign is not None:
            return f"; the input starts with {identify(self._foreign)}"
        return f"; {MAYBE_SAVED}" if self._budget.line == 1 else ""  # the scanner shows us no line that passes a limit

    def _screen(self, text: bytes) -> None:
        """A HAR stops the parser, so that the user's cookies and tokens reach no message, log or `unknown`."""
        if len(self._opening) < _OPENING_BYTES:
            self._opening += text[:_OPENING_BYTES] + b"\n"
        if cause := har_in(text, self._opening):
            raise BrokenStreamError(f"expected a DeepSeek stream, got {cause}")

    def _count_stray_line(self) -> None:
        if not is_error_status(self._real_status):  # only the start of such a body is read
            self._budget.spend_stray_line()
            self._budget.spend_items(1)

    def _load(self, text: bytes) -> Frame | None:
        if not text.lstrip().startswith(b"{"):
            return None
        spend_json(text, 0, self._budget)
        try:
            return orjson.loads(text)  # type: ignore[no-any-return]
        except orjson.JSONDecodeError:
            return None

    def _is_header(self, line: bytes) -> bool:
        """`curl -i` saves the status line and the headers, of each redirect too."""
        if line.startswith(b"HTTP/") and (status := re.match(rb"HTTP/[\d.]+ (\d\d\d)\b", line)):
            if not is_error_status(self._real_status):
                self._http_status = int(status[1])
            self._in_headers = True
            return True
        return self._in_headers and _HOLDS_A_VALUE not in line and re.match(rb"[-\w]+:", line) is not None

    def _continue_document(self, document: bytearray, line: bytes) -> Frame | Finding | None:
        if len(document) + len(line) > self._budget.max_event_bytes:
            raise LimitError(f"a JSON body is longer than max_event_bytes={self._budget.max_event_bytes}")
        self._budget.spend_items(1)
        document += b"\n" + line
        self._open_objects += line.endswith(b"{") - line.lstrip().startswith(b"}")
        return None if self._open_objects else self.close_document(terminated=True)

    def _no_frame(self, text: bytes, name: bytes) -> Finding | None:
        if text.startswith(b"{") or _HOLDS_A_VALUE in text:
            return self._lose(text, why_lost(text))
        self.note_foreign(text)
        if is_error_status(self._http_status):
            return None
        return Unknown("payload", name[:_LONGEST_NAME].decode(errors="replace"), text.decode(errors="replace"))

    def _lose(self, text: bytes, cause: str) -> Lost | None:
        self.note_foreign(text)
        return None if is_error_status(self._http_status) else Lost(cause)
