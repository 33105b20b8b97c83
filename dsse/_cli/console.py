"""Writes to standard output and standard error. What came from a stream stays text on a terminal."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress

BOLD, DIM, RED, GREEN, YELLOW, CYAN = "1", "2", "31", "32", "33", "36"

# Control characters but tab and LF, and those that reorder text. Their escapes are valid inside JSON strings too.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", text)


def one_line(text: str) -> str:
    return harmless(text).replace("\n", "\\n").replace("\t", "\\t")


class Console:
    """It writes UTF-8 bytes, so neither the locale nor Windows' line ends change what is redirected."""

    def __init__(self) -> None:
        self.is_terminal = sys.stdout.isatty()
        self.has_colour = self.is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self.in_line = False  # the last line of the output has no end yet
        self._progress = ""

    def write(self, text: str, style: str = "") -> None:
        if not text:
            return
        self.in_line = not text.endswith("\n")
        if self.is_terminal:
            self.show_progress("")
            text = harmless(text)
        if style and self.has_colour:
            text = f"\x1b[{style}m{text}\x1b[0m"
        sys.stdout.buffer.write(text.encode(errors="backslashreplace"))

    def write_utf8(self, data: bytes) -> None:
        if self.is_terminal:
            self.write(data.decode())
        else:
            sys.stdout.buffer.write(data)

    def end_line(self) -> None:
        if self.in_line:
            self.write("\n")

    def flush(self) -> None:
        sys.stdout.buffer.flush()

    def warn(self, message: str) -> None:
        if self.is_terminal:
            self.end_line()
        with suppress(OSError):  # the message may be about just that
            self.flush()
        self.show_progress("")
        _write_error(f"dsse: {one_line(message)}\n")

    def show_progress(self, progress: str) -> None:
        if progress != self._progress and sys.stderr and sys.stderr.isatty():
            if self.is_terminal:
                self.flush()
            _write_error(f"\r{' ' * len(self._progress)}\r{progress}")
            self._progress = progress


def _write_error(text: str) -> None:
    if sys.stderr:  # it may have been closed
        sys.stderr.buffer.write(text.encode(errors="backslashreplace"))
        sys.stderr.buffer.flush()
