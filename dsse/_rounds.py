"""Judges one HTTP response (a round) by what it held besides frames, and by what it lacked."""

from __future__ import annotations

import re

from dsse._diagnoses import EMPTY, OPENAI_STYLE, identify, is_cut_start, why_lost
from dsse._errors import LimitError
from dsse._fragments import ANSWER, THINKING
from dsse._scanner import load_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dsse._reports import Reporter

_HOLDS_A_VALUE = b'"v":'
_LONGEST_NAME = 64
_NO_START = "the start is missing: patches came with no `ready` or snapshot, as when a response is read from its middle"


class Round:
    __slots__ = (
        *("document", "failure", "foreign", "has_choices", "has_event", "has_framing", "has_patch"),
        *("has_session_update", "has_start", "http_status", "in_headers", "is_refused", "open_objects", "reporter"),
    )

    def __init__(self, reporter: Reporter, http_status: int) -> None:
        self.reporter = reporter
        self.http_status = http_status  # 0 unless it is outside 2xx
        self.is_refused = bool(http_status)  # by the real response, which no line of its body can overrule
        self.failure: tuple[str, str, Any] | None = None

        self.has_start = False  # `ready` or a snapshot
        self.has_event = False  # one of DeepSeek's, or an error body
        self.has_patch = self.has_session_update = self.has_choices = False
        self.has_framing = False  # something that a healthy stream starts with
        self.foreign: bytes | None = None  # the first thing that came, if it was not from DeepSeek

        self.in_headers = False
        self.document: bytearray | None = None  # JSON that is spread over several lines
        self.open_objects = 0  # in the document, going by how its lines start and end

    def stray(self, line: bytes, terminated: bool, max_bytes: int) -> dict[str, Any] | None:
        """Takes a line that is no data line. Returns a frame if it is one, or completes one."""
        if self.document is not None:
            return self._continue_document(self.document, line, max_bytes)
        if line[:1].isspace() and (frame := load_object(line)) is not None:
            return frame
        if b"data:" not in line and self._is_header(line):
            pass
        elif not terminated:
            self.cut(line)
        elif line.startswith((b":", b"id:", b"retry:")) and _HOLDS_A_VALUE not in line:
            self.has_framing = True
        elif line.lstrip() == b"{" or (line.startswith(b"{") and not self._is_stream() and _HOLDS_A_VALUE not in line):
            self.document, self.open_objects = bytearray(line), 1
        elif _HOLDS_A_VALUE in line and not line.startswith(b"{"):
            self._lose(line, is_stray=True)
        else:
            self.not_a_frame(line, line.partition(b":")[0])
        return None

    def _is_stream(self) -> bool:
        return self.has_start or self.has_patch or self.has_event

    def _is_header(self, line: bytes) -> bool:
        """`curl -i` saves the status line and the headers, of each redirect too."""
        if line.startswith(b"HTTP/") and (status := re.match(rb"HTTP/[\d.]+ (\d\d\d)\b", line)):
            if not self.is_refused:
                self.http_status = 0 if status[1].startswith(b"2") else int(status[1])
            self.in_headers = True
            return True
        return self.in_headers and _HOLDS_A_VALUE not in line and re.match(rb"[-\w]+:", line) is not None

    def _continue_document(self, document: bytearray, line: bytes, max_bytes: int) -> dict[str, Any] | None:
        if len(document) + len(line) > max_bytes:
            raise LimitError(f"a JSON body is longer than max_event_bytes={max_bytes}")
        document += b"\n" + line
        self.open_objects += line.endswith(b"{") - line.lstrip().startswith(b"}")
        return None if self.open_objects else self.close_document(True)

    def close_document(self, terminated: bool) -> dict[str, Any] | None:
        if self.document is None:
            return None
        payload, self.document = bytes(self.document), None
        frame = load_object(payload)
        if frame is None and (terminated or _HOLDS_A_VALUE in payload):
            self.not_a_frame(payload, b"data")
        elif frame is None:
            self.note_foreign(payload)
        return frame

    def not_a_frame(self, text: bytes, name: bytes) -> None:
        """Takes a terminated line or payload that is no JSON object."""
        if text.startswith(b"{") or _HOLDS_A_VALUE in text:
            self._lose(text)
            return
        self.note_foreign(text)
        if not self.http_status:
            short_name = name[:_LONGEST_NAME].decode(errors="replace")
            self.reporter.unknown("payload", short_name, text.decode(errors="replace"))

    def _lose(self, text: bytes, is_stray: bool = False) -> None:
        self.note_foreign(text)
        if not self.http_status and self.reporter.record.damage is None:
            self.reporter.lost(f"expected `data: ` and a frame, got {identify(text)}" if is_stray else why_lost(text))

    def cut(self, text: bytes) -> None:
        """Takes the line or payload that the round stopped in."""
        if self._is_stream() or is_cut_start(text):
            self.has_framing = True
        else:
            self.note_foreign(text)
        first, _, rest = text.partition(b"\n")
        if rest.startswith(b"{") and _HOLDS_A_VALUE in rest:  # with no blank lines, a bad frame swallows the rest
            self._lose(first)

    def wants_sample(self) -> bool:
        return self.foreign is None and not self._is_stream()

    def note_foreign(self, text: bytes) -> None:
        if self.wants_sample():
            self.foreign = text

    def judge(self, interrupted: bool, follows_snapshot: bool) -> None:
        record = self.reporter.record
        if self.http_status:
            reason, message, payload = self.failure or ("", (self.foreign or b"")[:200].decode(errors="replace"), None)
            record.failure = reason or f"http_{self.http_status}", message, payload
        elif self.has_choices and not self.has_patch:
            record.damage = f"expected a DeepSeek web chat stream, got {OPENAI_STYLE}"
        elif not self._is_stream():
            if self.foreign is not None:
                if record.damage is None or not self.foreign.startswith(b"{"):
                    record.damage = f"expected a DeepSeek stream, but the input starts with {identify(self.foreign)}"
            elif not interrupted and not self.has_framing:
                record.damage = f"expected a DeepSeek stream, got {EMPTY}"
        elif (self.has_session_update or (follows_snapshot and self.has_patch)) and not self.has_start:
            # Mocks leave the start out, but they have no `update_session`, and no snapshot in an earlier round.
            if record.outline.has_text(ANSWER) or record.outline.has_text(THINKING):
                record.damage = record.damage or _NO_START
