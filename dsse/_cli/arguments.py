"""The commands and their arguments."""

from __future__ import annotations

import argparse
import glob
import math
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

import dsse
from dsse._cli.console import Console
from dsse._cli.files import EXIT_CODES, Exit
from dsse._cli.options import read_tools
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES

_LAYOUT = argparse.RawDescriptionHelpFormatter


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


def _add_files(command: argparse.ArgumentParser, count: int | str = "+") -> None:
    command.add_argument("files", metavar="FILE", nargs=count, help="a capture or saved file, or - for standard input")


def _add_markers(command: argparse.ArgumentParser, default: str) -> None:
    choices = ["keep", "strip", "link"]
    command.add_argument("--markers", choices=choices, default=default, help="citation markers (default: %(default)s)")


def _add_limit(command: argparse.ArgumentParser, flag: str, default: int) -> None:
    command.add_argument(flag, type=_number(int, 1), default=default, metavar="N", help="default: %(default)s")


def _add_reading(command: argparse.ArgumentParser, count: int | str = "+") -> None:
    """Adds what all the commands that read replies have."""
    _add_files(command, count)
    command.add_argument("--turn", type=_number(int, 1), metavar="N", help="only the file's Nth reply, from 1")
    command.add_argument("--tools", type=read_tools, metavar="FILE", help="JSON: a request, or its list of tools")
    _add_limit(command, "--max-event-bytes", MAX_EVENT_BYTES)
    _add_limit(command, "--max-stream-bytes", MAX_STREAM_BYTES)


def _demo(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--raw", action="store_true", help="print the sample itself, to have a capture to try things on"
    )


def _text(command: argparse.ArgumentParser) -> None:
    command.add_argument("--thinking", action="store_true", help="print the reasoning too")
    _add_markers(command, "keep")
    _add_reading(command)


def _markdown(command: argparse.ArgumentParser) -> None:
    command.add_argument("--thinking", action="store_true", help="write the reasoning too")
    command.add_argument("--superseded", action="store_true", help="write the replies that were replaced too")
    _add_reading(command)


def _events(command: argparse.ArgumentParser) -> None:
    _add_files(command)
    _add_limit(command, "--max-event-bytes", MAX_EVENT_BYTES)


def _convert(command: argparse.ArgumentParser) -> None:
    command.add_argument("--to", required=True, choices=["openai", "responses", "anthropic"], help="the format")
    command.add_argument("--model", default="deepseek-chat", help="the model name to write (default: %(default)s)")
    command.add_argument(
        "--thinking", choices=["field", "tags", "omit"], default="field", help="where reasoning goes (default: field)"
    )
    _add_markers(command, "link")
    _add_reading(command, 1)


def _inspect(command: argparse.ArgumentParser) -> None:
    command.add_argument("--strict", action="store_true", help="exit with 6 if anything is unknown to dsse")
    _add_reading(command)


def _replay(command: argparse.ArgumentParser) -> None:
    _add_files(command)
    command.add_argument("--port", type=_number(int, 0, 65535), default=8765, help="default: 8765; 0 takes a free one")
    command.add_argument("--delay", type=_number(float, 0, 3600), default=0, metavar="SECONDS", help="between chunks")
    command.add_argument("--chunk-bytes", type=_number(int, 1), metavar="N", help="default: one event in each chunk")
    command.add_argument("--cut-after", type=_number(int, 0), metavar="BYTES", help="then drop the connection")


_COMMANDS: dict[str, tuple[str, Callable[[argparse.ArgumentParser], None]]] = {
    "demo": ("show the built-in sample as it would arrive", _demo),
    "text": ("print the answer", _text),
    "markdown": ("write the conversation for people to read", _markdown),
    "json": ("print the whole reply as JSON, one line for each", _add_reading),
    "events": ("print the raw events of any SSE stream as JSON Lines", _events),
    "convert": ("write the stream in another API's format", _convert),
    "inspect": ("show a timeline of one capture, or counts over many", _inspect),
    "replay": ("serve captures over HTTP on 127.0.0.1, one for each request in turn", _replay),
}


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _ArgumentParser(
        prog="dsse", description="Read DeepSeek web chat streams.", epilog=EXIT_CODES, formatter_class=_LAYOUT
    )
    parser.add_argument("--version", action="version", version=f"dsse {dsse.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, add_arguments) in _COMMANDS.items():
        add_arguments(
            commands.add_parser(name, help=summary, description=summary, epilog=EXIT_CODES, formatter_class=_LAYOUT)
        )
    arguments = parser.parse_args(argv)
    if sys.platform == "win32" and "files" in arguments:
        arguments.files = [match for name in arguments.files for match in _expand(name)]
        if arguments.command == "convert" and len(arguments.files) > 1:
            parser.error(f"convert takes one file, and the wildcard matches {len(arguments.files)}")
    return arguments


def _expand(name: str) -> list[str]:
    """Windows' shells leave wildcards to the program. A name there may hold brackets, but never * or ?."""
    matches = glob.glob(name.replace("[", "[[]")) if "*" in name or "?" in name else []
    return sorted(matches) or [name]
