"""Folds the deltas of one capture into a few rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import dsse
from dsse._cli.console import BOLD, CYAN, DIM, RED, YELLOW
from dsse._fragments import type_of
from dsse._paths import FLAT

Row = tuple[str, str, str]  # a label, the details, a style

_PREVIEW_CHARACTERS = 200


def timeline(deltas: Iterable[dsse.Delta]) -> Iterator[Row]:
    rounds = 0
    # Each snapshot says WIP, which would only cut its first token off from the rest.
    for _, group in groupby((delta for delta in deltas if (delta.kind, delta.value) != ("status", "WIP")), _run_of):
        run = iter(group)
        first = next(run)
        kind: str = first.kind
        if kind == "token":
            yield _tokens(first, run)
        elif kind == "tool":
            yield _tools([first, *run])
        elif kind == "unknown":
            times = 1 + sum(1 for _ in run)
            yield "UNKNOWN", f"{first.value.what} {first.value.name}" + (f" ({times} times)" * (times > 1)), YELLOW
        elif kind == "ready":
            rounds += 1
            yield f"round {rounds}", f"message {first.value.get('response_message_id')}", BOLD
        elif kind == "retract":
            yield kind, "all text and reasoning so far is withdrawn", RED
        else:
            yield kind, first.value or "", DIM if kind == "snapshot" else ""


def _run_of(delta: dsse.Delta) -> object:
    kind: str = delta.kind
    if kind == "token":
        return delta.value.kind, delta.value.position
    if kind == "unknown":
        return delta.value.what, delta.value.name
    return kind if kind == "tool" else object()


def _tokens(first: dsse.Delta, rest: Iterable[dsse.Delta]) -> Row:
    part, tokens, characters, preview = first.value, 1, len(first.text), first.text[:_PREVIEW_CHARACTERS]
    for delta in rest:
        tokens += 1
        characters += len(delta.text)
        preview += delta.text[: _PREVIEW_CHARACTERS - len(preview)]
    label = part.kind if part.position == FLAT else f"{type_of(part.fields)} #{part.fields.get('id', '?')}"
    return label, f"{counted(tokens, 'token')}, {counted(characters, 'character')}: {preview}", ""


def _tools(deltas: list[dsse.Delta]) -> Row:
    latest: dict[str, Any] = {repr(delta.value.get("id")): delta.value for delta in deltas}
    states = Counter(f"{tool['type']} {tool.get('status') or ''}".rstrip() for tool in latest.values())
    pages = sum(
        len(tool["results"]) if type(tool.get("results")) is list else "result" in tool for tool in latest.values()
    )
    return "tools", ", ".join([*(f"{count} {state}" for state, count in states.items()), counted(pages, "page")]), CYAN


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
