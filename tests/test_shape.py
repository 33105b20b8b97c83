"""What users can annotate, and which folder may import which."""

import ast
import inspect
import typing
from pathlib import Path

import pytest

import dsse
import wire

STAGES = ["_names", "_errors", "_scanner", "_state", "_text", "_reply", "_reading", "_inputs", "_rounds", "_parser"]
PACKAGE = Path(dsse.__file__).parent


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_imports_only_from_those_before_it(stage):
    imported = {
        statement.module.split(".")[1]
        for file in [*PACKAGE.glob(f"{stage}.py"), *PACKAGE.glob(f"{stage}/*.py")]
        for statement in ast.parse(file.read_bytes()).body
        if isinstance(statement, ast.ImportFrom) and statement.module.startswith("dsse.")
    }
    assert imported <= set(STAGES[: STAGES.index(stage) + 1])


def annotated():
    for module in (dsse, dsse.openai, dsse.responses, dsse.anthropic):
        for public in map(vars(module).get, module.__all__):
            members = vars(public).values() if inspect.isclass(public) else ()
            for thing in (public, *(getattr(member, "fget", member) for member in members)):
                if inspect.isclass(thing) or inspect.isfunction(thing) or inspect.ismethod(thing):
                    yield thing


def test_the_hints_of_everything_public_can_be_resolved():
    hints = {thing: typing.get_type_hints(thing) for thing in annotated()}
    assert hints[dsse.stream]["markers"] == dsse.Markers
    assert hints[dsse.Reply.outcome.fget]["return"] == dsse.Outcome
    assert hints[dsse.Citation]["sources"] == tuple[dsse.Source, ...]
    assert "tool_call" in typing.get_args(dsse.DeltaKind)


def test_raw_events_have_no_reply():
    assert not hasattr(type(dsse.events(wire.WHOLE)), "reply")
    assert not hasattr(type(dsse.aevents(wire.WHOLE)), "reply")
