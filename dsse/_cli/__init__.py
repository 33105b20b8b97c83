"""The command line: runs one command, and says how it went."""

from __future__ import annotations

import errno
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence

from dsse._cli.arguments import parse_arguments
from dsse._cli.console import Console
from dsse._cli.files import Exit


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        sys.exit("dsse: standard output is closed")
    arguments = parse_arguments(argv)
    console = Console()
    try:
        code = _command(arguments.command)(arguments, console)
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


def _command(name: str) -> Callable[[Namespace, Console], int]:
    """Only the command that runs is imported: http.server alone would double the start-up time."""
    match name:
        case "demo":
            from dsse._cli.demo import run_demo as run
        case "text":
            from dsse._cli.text import run_text as run
        case "markdown":
            from dsse._cli.transcript import run_markdown as run
        case "json":
            from dsse._cli.printing import run_json as run
        case "events":
            from dsse._cli.printing import run_events as run
        case "convert":
            from dsse._cli.converting import run_convert as run
        case "inspect":
            from dsse._cli.inspection import run_inspect as run
        case "replay":
            from dsse._cli.replay import run_replay as run
    return run


def _is_closed_pipe(error: OSError) -> bool:
    """Windows reports a write to one as EINVAL."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)
