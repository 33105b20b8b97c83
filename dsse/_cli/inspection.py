"""Shows what captures hold, and above all what in them dsse does not know."""

from __future__ import annotations

import logging
import os
import shutil
from argparse import Namespace
from collections import Counter
from typing import cast
from unicodedata import east_asian_width

import dsse
from dsse._cli.console import BOLD, DIM, GREEN, RED, YELLOW, Console, one_line
from dsse._cli.files import Capture, Exit, for_each_file
from dsse._cli.observing import Observer
from dsse._cli.timeline import Row, counted, timeline
from dsse._cli.turns import pick_turns
from dsse._reply.reply import record_of
from dsse._saved.files import recognise

_LABEL_COLUMNS = 14
_FEWEST_ROWS = 10


def run_inspect(arguments: Namespace, console: Console) -> int:
    logging.getLogger("dsse").setLevel(logging.ERROR)  # the output says it better
    census, screen = _Census(), shutil.get_terminal_size((120, 50))

    def inspect(capture: Capture) -> None:
        file = recognise(capture, capture.size)
        for turn in pick_turns(file, arguments, make_parser=Observer, keeps_parsers=True):
            observer = cast(Observer, turn.draft.parser)
            census.note_unknown(observer.reply, capture.name)
            if len(arguments.files) > 1:
                census.count(observer)
            else:
                if turn.is_one_of_many and arguments.turn is None:
                    console.write("\n" * (turn.number > 1) + f"{turn.heading}\n", BOLD)
                _print_timeline(list(timeline(observer.observations)), observer.reply, screen, console)
            turn.check(capture)

    code = for_each_file(arguments.files, console, inspect)
    if len(arguments.files) > 1:
        census.print(console)
    return max(code, Exit.UNKNOWN) if arguments.strict and census.unknown else code


def _print_timeline(rows: list[Row], reply: dsse.Reply, screen: os.terminal_size, console: Console) -> None:
    columns, lines = screen
    ending = [Row("UNKNOWN", f"{unknown.what} {unknown.name}", YELLOW) for unknown in reply.unknown]
    if problem := record_of(reply).call_problem:
        ending.append(Row("PROBLEM", problem.message, RED))
    ending.append(Row("outcome", _outcome(reply), GREEN if reply.error is None else RED))
    room = max(lines - len(ending) - 3, _FEWEST_ROWS)
    if len(rows) > room:
        left_out = len(rows) - room + 1
        rows[room // 2 : room // 2 + left_out] = [Row("...", f"{counted(left_out, 'row')} left out", DIM)]
    for label, details, style in [*rows, Row(""), *ending] if rows else ending:
        console.write(_fit(one_line(f"{label:{_LABEL_COLUMNS - 1}} {details}").rstrip(), columns), style)
        console.write("\n")


def _outcome(reply: dsse.Reply) -> str:
    error = reply.error
    details = [f"{reply.outcome} ({error.reason})" if isinstance(error, dsse.UpstreamError) else reply.outcome]
    if citations := reply.citations:
        details.append(counted(len(citations), "citation"))
    return ", ".join(details + ["can continue"] * reply.can_continue)


def _fit(line: str, columns: int) -> str:
    if len(line) < columns and line.isascii():
        return line
    used, cut = 0, 0
    for index, character in enumerate(line):
        used += 2 if east_asian_width(character) in "WF" else 1
        if used <= columns - 4:
            cut = index + 1
        elif used >= columns:
            return line[:cut] + "..."
    return line


class _Census:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()
        self.seen: dict[str, Counter[str]] = {"event": Counter(), "path": Counter(), "fragment": Counter()}
        self.unknown: dict[tuple[str, str], str] = {}  # the first file that has each

    def count(self, observer: Observer) -> None:
        self.outcomes[observer.reply.outcome] += 1
        self.seen["event"].update(observer.events())
        self.seen["path"].update(observer.paths())
        self.seen["fragment"].update(name for _, name in observer.fragments)

    def note_unknown(self, reply: dsse.Reply, file: str) -> None:
        for unknown in reply.unknown:
            self.unknown.setdefault((unknown.what, unknown.name), file)

    def print(self, console: Console) -> None:
        tables = {"outcome": self.outcomes, **self.seen}
        for what, counts in tables.items():
            console.write("fragment types\n" if what == "fragment" else f"{what}s\n", BOLD)
            for name, count in counts.most_common():
                is_unknown = (what, name) in self.unknown
                console.write(f"{count:>11,}  {one_line(name)}{'  UNKNOWN' * is_unknown}\n", YELLOW * is_unknown)
        for (what, name), file in self.unknown.items():
            console.write(one_line(f"UNKNOWN {what} {name}, first in {file}") + "\n", YELLOW)
