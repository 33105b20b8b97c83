"""Shows the built-in sample as it would arrive."""

from __future__ import annotations

import time
from argparse import Namespace
from importlib.resources import files

import dsse
from dsse._cli.console import CYAN, DIM, GREEN, Console
from dsse._cli.files import Exit
from dsse._cli.text import TextPrinter

_SECONDS_A_LINE = 0.012


def run_demo(arguments: Namespace, console: Console) -> int:
    sample = files(__package__).joinpath("demo.sse").read_bytes()
    if arguments.raw:
        console.write_utf8(sample)
        return Exit.FINAL
    printer = TextPrinter(console)
    parser = dsse.Parser(markers="link")
    rounds = 0
    for line in sample.splitlines():
        for delta in parser.feed_line(line):
            rounds += delta.kind == "ready"
            printer.write("thinking", delta.thinking, DIM)
            printer.write("text", delta.text)
            if delta.kind == "tool" and delta.value["status"] == "FINISHED":
                printer.write("tool", _describe_tool(delta), CYAN)
        if console.is_terminal:
            console.flush()
            time.sleep(_SECONDS_A_LINE)
    parser.end()
    reply = parser.reply
    counts = f"{rounds} rounds, {len(reply.citations)} citations, {len(reply.sources)} sources"
    printer.write("summary", f"{reply.outcome}: {reply.title!r}, message {reply.message_id}, {counts}\n", GREEN)
    return Exit.FINAL


def _describe_tool(delta: dsse.Delta) -> str:
    tool = delta.value
    if "result" in tool:
        return f"opened {tool['result']['url']}\n"
    return f"searched for {tool['queries'][0]['query']!r}: {len(tool['results'])} results\n"
