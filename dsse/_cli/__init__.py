"""The command line: runs one command, and says how it went."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from dsse._cli.arguments import parse_arguments
from dsse._cli.console import Console
from dsse._cli.files import Exit

# Where each command's `run_` function is. Only that module is imported: http.server alone would double the start-up.
_MODULES = {
    "demo": "demo",
    "text": "text",
    "markdown": "transcript",
    "json": "printing",
    "events": "printing",
    "convert": "converting",
    "inspect": "inspection",
    "replay": "replay",
}


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        sys.exit("dsse: standard output is closed")
    arguments = parse_arguments(argv)
    console = Console()
    try:
        run = getattr(import_module(f"dsse._cli.{_MODULES[arguments.command]}"), f"run_{arguments.command}")
        code: int = run(arguments, console)
        console.flush()
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if _is_closed_pipe(error):
            return Exit.CLOSED_PIPE
        console.warn(f"cannot write the output: {error.strerror}")
        return Exit.UNREADABLE
    return code


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to one as EINVAL."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)
