"""The commands that print JSON Lines: json and events."""

from __future__ import annotations

import os
from argparse import Namespace
from functools import lru_cache
from typing import Any

import orjson

import dsse
from dsse._cli.console import Console
from dsse._cli.files import Capture, for_each_file
from dsse._cli.turns import Picked, pick_turns
from dsse._reading.diagnoses import SAVED_FILES
from dsse._saved.files import recognise
from dsse._scanner.core import dump_line
from dsse._text.arguments import as_json

# Of `events`, which writes the last `id` and `retry` again for each event.
_FREE_OUTPUT_BYTES, _OUTPUT_BYTES_A_BYTE = 64 * 1024 * 1024, 48


def _named(capture: Capture, arguments: Namespace) -> dict[str, str]:
    """As with grep, the file is named only if there are several."""
    return {"file": os.fsencode(capture.name).decode(errors="replace")} if len(arguments.files) > 1 else {}


def _about(turn: Picked) -> dict[str, Any]:
    """A file that is just one stream has nothing to add to its reply."""
    draft = turn.draft
    if not turn.is_one_of_many and draft.prompt is None and draft.conversation is None:
        return {}
    return {
        "turn": turn.number,
        "prompt": draft.prompt,
        "conversation": draft.conversation,
        "superseded": draft.superseded,
    }


def run_json(arguments: Namespace, console: Console) -> int:
    def print_json(capture: Capture) -> None:
        for turn in pick_turns(recognise(capture, capture.size), arguments):
            try:
                fields: dict[str, Any] = _named(capture, arguments) | _about(turn) | turn.draft.reply.to_dict()
            except dsse.LimitError as error:
                capture.report(error, turn.name)
                continue
            for call in fields["tool_calls"]:  # orjson writes no integer beyond 64 bits
                call["arguments"] = orjson.Fragment(as_json(call["arguments"]))
            console.write_utf8(dump_line(fields) + b"\n")
            turn.check(capture)

    return for_each_file(arguments.files, console, print_json)


def run_events(arguments: Namespace, console: Console) -> int:
    def print_events(capture: Capture) -> None:
        named, file, event = _named(capture, arguments), recognise(capture), None
        if file.kind == "har" or file.kind == "history" or file.kind == "rows":
            raise dsse.BrokenStreamError(f"expected an SSE stream, got {SAVED_FILES[file.kind]}")
        parser, room = dsse.EventParser(max_event_bytes=arguments.max_event_bytes), _FREE_OUTPUT_BYTES
        for chunk in file.chunks:
            room += _OUTPUT_BYTES_A_BYTE * len(chunk)
            for event in parser.feed(chunk):
                fields = {**named, "event": event.event, "data": event.data, "id": event.id, "retry": _fit(event.retry)}
                line = dump_line(fields)
                if (room := room - len(line)) < 0:
                    raise dsse.LimitError("an `id` or `retry` is too long to repeat for every event; use dsse.events")
                console.write_utf8(line + b"\n")
        has_unfinished = bool(parser.feed(b"\n\n"))
        if event is None:
            raise dsse.BrokenStreamError("no events: expected UTF-8 `data:` lines, each event ended by a blank line")
        if has_unfinished:
            console.warn(f"{capture.name}: no blank line ends the last event, so by the standard it is left out")

    return for_each_file(arguments.files, console, print_events)


@lru_cache(maxsize=1)
def _fit(retry: int | None) -> int | str | None:
    """orjson writes no integer beyond 64 bits."""
    return retry if retry is None or retry < 2**63 else str(retry)
