"""Writes one reply in another API's format."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Iterable
from itertools import tee

import dsse
from dsse._cli.console import Console
from dsse._cli.files import Capture, UsageError, for_each_file
from dsse._cli.options import parser_options
from dsse._cli.turns import Picked, pick_turns
from dsse._encoding.functions import Options
from dsse._inputs import READ_BYTES, open_sync
from dsse._saved.files import File, recognise


def run_convert(arguments: Namespace, console: Console) -> int:
    def write(rounds: Iterable[Iterable[bytes]]) -> dsse.Reply:
        options = Options(
            getattr(dsse, arguments.to).Encoder,
            model=os.fsencode(arguments.model).decode(errors="replace"),
            markers=arguments.markers,
            thinking=arguments.thinking,
            **parser_options(arguments),
        )
        intakes = (open_sync(chunks, lines=False) for chunks in rounds)
        stream: dsse.Stream[bytes] = dsse.Stream(
            options.parser(), None, rounds=intakes, closes=True, writer=options.encoder, keepalive=options.keepalive
        )
        for chunk in stream:
            console.write_utf8(chunk)
        return stream.reply

    def convert(capture: Capture) -> None:
        file = recognise(capture, capture.size)
        if capture.is_live and file.kind is None and arguments.turn is None:
            live, again = tee(file.chunks)
            reply = write([live])
            _only_one(pick_turns(File(None, again), arguments))  # a pipe shows that only at its end
            reply.check()
            return
        turn = _only_one(pick_turns(file, arguments, keeps_rounds=True))
        if turn.draft.rounds:
            write(map(_in_slices, turn.draft.rounds))
        turn.check(capture)

    return for_each_file(arguments.files, console, convert)


def _only_one(turns: list[Picked]) -> Picked:
    if len(turns) > 1:
        raise UsageError(f"it holds {len(turns):,} replies; pick one with --turn")
    return turns[0]


def _in_slices(pieces: list[bytes]) -> Iterable[bytes]:
    """So that few deltas wait at a time."""
    return (piece[at : at + READ_BYTES] for piece in pieces for at in range(0, len(piece), READ_BYTES))
