"""Folds the deltas of one capture into a few rows."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any, NamedTuple

import dsse
from dsse._cli.console import BOLD, CYAN, DIM, RED, YELLOW
from dsse._cli.observing import PREVIEW_CHARACTERS, Observation, Snapshot, Tokens
from dsse._state.fragments import FLAT, type_of
from dsse._text.arguments import as_json


class Row(NamedTuple):
    label: str
    details: str = ""
    style: str = ""


def timeline(observations: Iterable[Observation]) -> Iterator[Row]:
    rounds = 0
    for _, group in groupby(observations, _run_of):
        run: Iterator[Any] = iter(group)
        first = next(run)
        if isinstance(first, Tokens):
            yield _tokens(first)
        elif isinstance(first, Snapshot):
            yield Row("snapshot", style=DIM)
        elif first.kind == "tool":
            yield _tools(chain([first], run))
        elif first.kind == "tool_call":
            yield Row("call", f"{first.value.name} {as_json(first.value.arguments)[:PREVIEW_CHARACTERS]}", CYAN)
        elif first.kind == "unknown":
            times = 1 + sum(1 for _ in run)
            yield Row("UNKNOWN", f"{first.value.what} {first.value.name}" + f" ({times} times)" * (times > 1), YELLOW)
        elif first.kind == "ready":
            rounds += 1
            yield Row(f"round {rounds}", f"message {first.value.get('response_message_id')}", BOLD)
        elif first.kind == "retract":
            yield Row("retract", "all text and reasoning so far is withdrawn", RED)
        else:
            yield Row(first.kind, first.value)


def _run_of(observation: Observation) -> object:
    if isinstance(observation, dsse.Delta) and observation.kind == "unknown":
        return observation.value.what, observation.value.name
    return "tool" if isinstance(observation, dsse.Delta) and observation.kind == "tool" else object()


def _tokens(run: Tokens) -> Row:
    fragment = run.fragment
    fields = fragment.fields
    label = fragment.kind if fragment.position == FLAT else f"{type_of(fields)} #{fields.get('id', '?')}"
    return Row(label, f"{counted(run.count, 'token')}, {counted(run.characters, 'character')}: {run.preview}")


def _tools(deltas: Iterable[dsse.Delta]) -> Row:
    latest: dict[str, Any] = {repr(delta.value.get("id")): delta.value for delta in deltas}
    states = Counter(f"{tool['type']} {tool.get('status') or ''}".rstrip() for tool in latest.values())
    pages = sum(
        len(tool["results"]) if type(tool.get("results")) is list else "result" in tool for tool in latest.values()
    )
    counts = [f"{count} {state}" for state, count in states.items()]
    return Row("tools", ", ".join([*counts, counted(pages, "page")]), CYAN)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
