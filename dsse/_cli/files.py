"""Runs a command over its files, and turns how each went into an exit code."""

from __future__ import annotations

import os
import select
import stat
import time
from collections.abc import Callable, Iterator
from enum import IntEnum

import dsse
from dsse._cli.console import Console
from dsse._inputs import READ_BYTES

_PROGRESS_AFTER_SECONDS = 0.5
_PROGRESS_EVERY_SECONDS = 0.1


class Exit(IntEnum):
    FINAL = 0
    UNREADABLE = 1
    USAGE = 2
    INCOMPLETE = 3
    FAILED = 4
    BROKEN = 5
    UNKNOWN = 6
    INTERRUPTED = 130
    CLOSED_PIPE = 141


EXIT_CODES = """exit codes (with many files, the highest):
  0    a final answer: finished, or filtered
  1    a file could not be read or written, or a port opened
  2    wrong arguments
  3    incomplete or truncated: the reply stopped early
  4    failed: DeepSeek reported an error
  5    broken: damaged, over a limit, or no DeepSeek stream
  6    inspect --strict found something unknown
  130  interrupted
  141  the output pipe was closed"""


class UnreadableError(Exception):
    """Unlike an OSError, it cannot be mistaken for a failure to write."""


class UsageError(Exception):
    """The arguments do not fit the file."""


class Capture:
    """An open file. Iterating gives its bytes as they arrive."""

    def __init__(self, name: str, console: Console) -> None:
        self.name = name
        self._console = console
        try:
            # Unbuffered, so that a read returns what is there.
            self.file = open(0 if name == "-" else name, "rb", buffering=0, closefd=name != "-")  # noqa: SIM115
        except OSError as error:
            raise UnreadableError(error.strerror) from error
        status = os.fstat(self.file.fileno())
        self.is_live = not stat.S_ISREG(status.st_mode)
        self.size = 0 if self.is_live else status.st_size
        self.worst = Exit.FINAL

    def report(self, error: Exception, part: str = "") -> None:
        """For a failure after which the file is read on."""
        self.worst = max(self.worst, _report(error, self.name, self._console, part))

    def __iter__(self) -> Iterator[bytes]:
        while True:
            self._console.flush()  # before a read that may wait
            try:
                chunk = self.file.read(READ_BYTES)
            except OSError as error:
                raise UnreadableError(error.strerror) from error
            if chunk is None:  # a pipe that someone has made non-blocking, and that is empty for now
                select.select([self.file], [], [])
            elif chunk:
                yield chunk
            else:
                return


def for_each_file(names: list[str], console: Console, handle: Callable[[Capture], object]) -> Exit:
    """One bad file does not stop the rest."""
    worst, next_progress = Exit.FINAL, time.monotonic() + _PROGRESS_AFTER_SECONDS
    try:
        for done, name in enumerate(names):
            if time.monotonic() > next_progress and not (console.is_terminal and console.in_line):
                console.show_progress(f"{done} of {len(names)} files")
                next_progress = time.monotonic() + _PROGRESS_EVERY_SECONDS
            try:
                capture = Capture(name, console)
                with capture.file:
                    handle(capture)
                worst = max(worst, capture.worst)
            except (dsse.Error, UnreadableError, UsageError) as error:
                worst = max(worst, _report(error, name, console))
    finally:
        console.show_progress("")
    return worst


def _report(error: Exception, name: str, console: Console, part: str = "") -> Exit:
    console.warn(": ".join(filter(None, ["standard input" if name == "-" else name, part, str(error)])))
    if isinstance(error, UsageError):
        return Exit.USAGE
    if isinstance(error, dsse.IncompleteError):
        return Exit.INCOMPLETE
    if isinstance(error, dsse.UpstreamError):
        return Exit.FAILED
    return Exit.BROKEN if isinstance(error, dsse.BrokenStreamError) else Exit.UNREADABLE
