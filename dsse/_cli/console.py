"""Writes to standard output and standard error. What came from a stream stays text on a terminal."""

from __future__ import annotations

import os
import re
import select
import sys
import time
from contextlib import suppress
from typing import BinaryIO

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
        _write_all(sys.stdout.buffer, text.encode(errors="backslashreplace"))

    def write_utf8(self, data: bytes) -> None:
        if self.is_terminal:
            self.write(data.decode())
        else:
            _write_all(sys.stdout.buffer, data)

    def end_line(self) -> None:
        if self.in_line:
            self.write("\n")

    def flush(self) -> None:
        _flush(sys.stdout.buffer)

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
        _write_all(sys.stderr.buffer, text.encode(errors="backslashreplace"))
        _flush(sys.stderr.buffer)


def _write_all(file: BinaryIO, data: bytes) -> None:
    """An unbuffered file (PYTHONUNBUFFERED) may take only a part, and a non-blocking one may be full."""
    rest: bytes | memoryview = data
    while True:
        try:
            written = file.write(rest) or 0  # None, if it is both
        except BlockingIOError as full:
            written = full.characters_written
        if written == len(rest):
            return
        rest = memoryview(rest)[written:]
        _wait_for_room(file)


def _flush(file: BinaryIO) -> None:
    while True:
        try:
            return file.flush()
        except BlockingIOError:
            _wait_for_room(file)


def _wait_for_room(file: BinaryIO) -> None:
    if os.name == "posix":
        select.select([], [file], [])
    else:
        time.sleep(0.01)  # Windows can only select sockets
