"""The command line: its arguments, and how it exits."""

from __future__ import annotations

import argparse
import math
import os
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

import dsse
from dsse._cli import demo, inspection, printing
from dsse._cli.console import Console
from dsse._cli.files import EXIT_CODES, Exit
from dsse._cli.options import read_tools
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES

Command = Callable[[argparse.Namespace, Console], int]


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        Console().warn(f"{message} (see `{self.prog} --help`)")
        sys.exit(Exit.USAGE)


def _number(convert: Callable[[str], float], least: float, most: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := convert(text)) <= most:
            span = f"{least} or more" if most == math.inf else f"from {least} to {most}"
            raise argparse.ArgumentTypeError(f"must be {span}")
        return value

    return number


def _run_replay(arguments: argparse.Namespace, console: Console) -> int:
    from dsse._cli.replay import run_replay  # noqa: PLC0415 (http.server would double every command's start-up time)

    return run_replay(arguments, console)


def _build_parser() -> argparse.ArgumentParser:
    layout = argparse.RawDescriptionHelpFormatter
    parser = _ArgumentParser(
        prog="dsse", description="Read DeepSeek web chat streams.", epilog=EXIT_CODES, formatter_class=layout
    )
    parser.add_argument("--version", action="version", version=f"dsse {dsse.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, run: Command, summary: str, files: str | None) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, epilog=EXIT_CODES, formatter_class=layout)
        sub.set_defaults(run=run)
        if files:
            count = 1 if files == "one" else "+"
            sub.add_argument("files", metavar="FILE", nargs=count, help="a capture, or - for standard input")
        return sub

    def add_markers(sub: argparse.ArgumentParser, default: str) -> None:
        choices = ["keep", "strip", "link"]
        sub.add_argument("--markers", choices=choices, default=default, help=f"citation markers (default: {default})")

    def add_parser_options(sub: argparse.ArgumentParser) -> None:
        sub.add_argument("--tools", type=read_tools, metavar="FILE", help="JSON: a request, or its list of tools")
        add_limit(sub, "--max-event-bytes", MAX_EVENT_BYTES)
        add_limit(sub, "--max-stream-bytes", MAX_STREAM_BYTES)

    def add_limit(sub: argparse.ArgumentParser, flag: str, default: int) -> None:
        sub.add_argument(flag, type=_number(int, 1), default=default, metavar="N", help="default: %(default)s")

    sample = command("demo", demo.run_demo, "show the built-in sample as it would arrive", None)
    sample.add_argument(
        "--raw", action="store_true", help="print the sample itself, to have a capture to try things on"
    )

    text = command("text", printing.run_text, "print the answer", "many")
    text.add_argument("--thinking", action="store_true", help="print the reasoning too")
    add_markers(text, "keep")
    add_parser_options(text)

    add_parser_options(
        command("json", printing.run_json, "print the whole reply as JSON, one line for each file", "many")
    )
    events = command("events", printing.run_events, "print the raw events of any SSE stream as JSON Lines", "many")
    add_limit(events, "--max-event-bytes", MAX_EVENT_BYTES)

    convert = command("convert", printing.run_convert, "write the stream in another API's format", "one")
    convert.add_argument("--to", required=True, choices=["openai", "responses", "anthropic"], help="the format")
    convert.add_argument("--model", default="deepseek-chat", help="the model name to write (default: %(default)s)")
    convert.add_argument(
        "--thinking", choices=["field", "tags", "omit"], default="field", help="where reasoning goes (default: field)"
    )
    add_markers(convert, "link")
    add_parser_options(convert)

    inspect = command("inspect", inspection.run_inspect, "show a timeline of one capture, or counts over many", "many")
    inspect.add_argument("--strict", action="store_true", help="exit with 6 if anything is unknown to dsse")
    add_parser_options(inspect)

    replay = command(
        "replay", _run_replay, "serve captures over HTTP on 127.0.0.1, one for each request in turn", "many"
    )
    replay.add_argument("--port", type=_number(int, 0, 65535), default=8765, help="default: 8765; 0 takes a free one")
    replay.add_argument("--delay", type=_number(float, 0, 3600), default=0, metavar="SECONDS", help="between chunks")
    replay.add_argument("--chunk-bytes", type=_number(int, 1), metavar="N", help="default: one event in each chunk")
    replay.add_argument("--cut-after", type=_number(int, 0), metavar="BYTES", help="then drop the connection")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if sys.stdout is None:
        sys.exit("dsse: standard output is closed")
    arguments = _build_parser().parse_args(argv)
    console = Console()
    try:
        code: int = arguments.run(arguments, console)
        console.flush()
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:
        # Python flushes standard output once more as it exits, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return Exit.CLOSED_PIPE
        console.warn(f"cannot write the output: {error.strerror}")
        return Exit.UNREADABLE
    return code
