"""The commands that print a capture in some form: text, json, events and convert."""

from __future__ import annotations

import os
from argparse import Namespace
from typing import Any

import orjson

import dsse
from dsse._cli.console import DIM, Console
from dsse._cli.files import Capture, for_each_file
from dsse._cli.options import parser_options
from dsse._scanner.core import dump_line
from dsse._text.arguments import as_json


class TextPrinter:
    """Prints reasoning and answers, with a blank line wherever one gives way to another."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self._section: str | None = None

    def write(self, section: str, text: str, style: str = "") -> None:
        if text:
            if self._section not in (None, section):
                self.console.end_line()
                self.console.write("\n")
            self._section = section
            self.console.write(text, style)

    def start_again(self) -> None:
        self._section = self._section and "over"


def run_text(arguments: Namespace, console: Console) -> int:
    printer = TextPrinter(console)

    def print_whole(capture: Capture) -> dsse.Reply:
        """A saved file is read first, so that text which was withdrawn is never printed."""
        reply = dsse.parse(capture, check=False, **parser_options(arguments))
        printer.write("thinking", reply.thinking if arguments.thinking else "", DIM)
        printer.write("text", reply.render(arguments.markers))
        return reply

    def print_live(capture: Capture) -> dsse.Reply:
        stream = dsse.stream(capture, markers=arguments.markers, check=False, **parser_options(arguments))
        for delta in stream:
            if delta.kind == "retract":
                console.warn("DeepSeek withdrew the text so far")
                printer.start_again()
            printer.write("thinking", delta.thinking if arguments.thinking else "", DIM)
            printer.write("text", delta.value if delta.kind == "refusal" else delta.text)
        return stream.reply

    def print_text(capture: Capture) -> None:
        printer.start_again()
        reply = print_live(capture) if capture.is_live else print_whole(capture)
        if console.is_terminal:
            console.end_line()
        if reply.outcome == "filtered":
            console.warn(f"{capture.name}: the content filter replaced the answer")
        reply.check()

    return for_each_file(arguments.files, console, print_text)


def _named(capture: Capture, arguments: Namespace) -> dict[str, str]:
    """As with grep, the file is named only if there are several."""
    return {"file": os.fsencode(capture.name).decode(errors="replace")} if len(arguments.files) > 1 else {}


def run_json(arguments: Namespace, console: Console) -> int:
    def print_json(capture: Capture) -> None:
        reply = dsse.parse(capture, check=False, **parser_options(arguments))
        fields: dict[str, Any] = _named(capture, arguments) | reply.to_dict()
        for call in fields["tool_calls"]:  # orjson writes no integer beyond 64 bits
            call["arguments"] = orjson.Fragment(as_json(call["arguments"]))
        console.write_utf8(dump_line(fields) + b"\n")
        reply.check()

    return for_each_file(arguments.files, console, print_json)


def run_events(arguments: Namespace, console: Console) -> int:
    def print_events(capture: Capture) -> None:
        named, parser, event = (
            _named(capture, arguments),
            dsse.EventParser(max_event_bytes=arguments.max_event_bytes),
            None,
        )
        for chunk in capture:
            for event in parser.feed(chunk):
                # orjson writes no integer beyond 64 bits.
                retry = event.retry if event.retry is None or event.retry < 2**63 else str(event.retry)
                fields = {**named, "event": event.event, "data": event.data, "id": event.id, "retry": retry}
                console.write_utf8(dump_line(fields) + b"\n")
        has_unfinished = bool(parser.feed(b"\n\n"))
        if event is None:
            raise dsse.BrokenStreamError("no events: expected UTF-8 `data:` lines, each event ended by a blank line")
        if has_unfinished:
            console.warn(f"{capture.name}: no blank line ends the last event, so by the standard it is left out")

    return for_each_file(arguments.files, console, print_events)


def run_convert(arguments: Namespace, console: Console) -> int:
    def convert(capture: Capture) -> None:
        model = os.fsencode(arguments.model).decode(errors="replace")
        api = {"openai": dsse.openai, "responses": dsse.responses, "anthropic": dsse.anthropic}[arguments.to]
        stream = api.stream(
            capture, model=model, markers=arguments.markers, thinking=arguments.thinking, **parser_options(arguments)
        )
        for chunk in stream:
            console.write_utf8(chunk)
        stream.reply.check()

    return for_each_file(arguments.files, console, convert)
