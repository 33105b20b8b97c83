"""Prints answers as plain text."""

from __future__ import annotations

from argparse import Namespace
from itertools import groupby
from operator import itemgetter

import dsse
from dsse._cli.console import BOLD, DIM, Console
from dsse._cli.files import Capture, for_each_file
from dsse._cli.turns import Picked, check_turn_exists, desk_for, pick_turns
from dsse._parser import new_parser
from dsse._saved.files import File, recognise
from dsse._saved.recording import follow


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
    return for_each_file(arguments.files, console, _TextCommand(arguments, console).print_file)


class _TextCommand:
    def __init__(self, arguments: Namespace, console: Console) -> None:
        self._arguments = arguments
        self._console = console
        self._printer = TextPrinter(console)

    def print_file(self, capture: Capture) -> None:
        self._printer.start_again()
        file = recognise(capture, capture.size)
        if capture.is_live and file.kind is None:
            self._print_live(file, capture)
            return
        for turn in pick_turns(file, self._arguments):  # read first, so that text which was withdrawn is never printed
            reply = turn.draft.reply
            self._begin(turn)
            self._printer.write("thinking", reply.thinking if self._arguments.thinking else "", DIM)
            self._printer.write("text", reply.render(self._arguments.markers))
            self._end(turn, capture)

    def _print_live(self, file: File, capture: Capture) -> None:
        """The first reply has no heading, as nothing says yet that others will follow."""
        markers, wanted, number = self._arguments.markers, self._arguments.turn, 0
        desk = desk_for(
            self._arguments, make_parser=lambda budget, tools: new_parser(budget, tools=tools, markers=markers)
        )
        for number, (draft, steps) in enumerate(groupby(follow(desk.measured(file.chunks), desk), itemgetter(0)), 1):
            if wanted not in (None, number):
                continue
            turn = Picked(draft, number, is_one_of_many=number > 1)
            self._begin(turn)
            for _, deltas in steps:
                for delta in deltas:
                    self._print_delta(delta)
            self._end(turn, capture)
            if wanted:
                return
        if desk.overrun is not None:
            raise desk.overrun
        check_turn_exists(wanted, number)

    def _print_delta(self, delta: dsse.Delta) -> None:
        if delta.kind == "retract":
            self._console.warn("DeepSeek withdrew the text so far")
            self._printer.start_again()
        self._printer.write("thinking", delta.thinking if self._arguments.thinking else "", DIM)
        self._printer.write("text", delta.value if delta.kind == "refusal" else delta.text)

    def _begin(self, turn: Picked) -> None:
        if turn.is_one_of_many and self._arguments.turn is None:
            self._printer.start_again()
            self._printer.write("heading", f"{turn.heading}\n", BOLD)

    def _end(self, turn: Picked, capture: Capture) -> None:
        if self._console.is_terminal:
            self._console.end_line()
        if turn.draft.reply.outcome == "filtered":
            where = ": ".join(filter(None, [capture.name, turn.name]))
            self._console.warn(f"{where}: the content filter replaced the answer")
        turn.check(capture)
