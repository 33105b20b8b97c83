"""What the clients of the Responses API need, beyond what the SDK's models say."""

import subprocess
import sys

import pytest

import dsse
import wire
from replies import PAUSED, TOOLS, comparable, markup, payloads, saying
from wire import START, TEXT, THINKING, WHOLE

AGENT_TOOLS = [
    *TOOLS[dsse.responses],
    {"type": "custom", "name": "apply_patch"},
    {"type": "namespace", "name": "agents", "tools": [{"type": "function", "name": "spawn"}]},
    {"type": "web_search"},
]


def events_of(body, **options):
    return payloads(dsse.responses.stream(body, model="m", tools=AGENT_TOOLS, **options))


def types_of(events):
    return [event["type"].removeprefix("response.") for event in events]


def item_events(part, text, count):
    inner = [f"{part}.added", *[f"{text}.delta"] * count, f"{text}.done", f"{part}.done"]
    return ["output_item.added", *inner, "output_item.done"]


def test_the_events_come_in_order_and_each_done_repeats_the_whole():
    events = payloads(dsse.responses.stream(wire.by_byte(WHOLE), model="m"))
    assert types_of(events) == [
        "created",
        "in_progress",
        *item_events("reasoning_summary_part", "reasoning_summary_text", 3),
        *item_events("content_part", "output_text", 6),
        "completed",
    ]
    assert [event["text"] for event in events if "text" in event] == [THINKING, TEXT]
    assert [event["part"]["text"] for event in events if "part" in event] == ["", THINKING, "", TEXT]


def test_every_event_names_its_item_and_the_last_holds_them_all():
    fragments = wire.think("a"), wire.answer("b"), wire.think("c"), wire.answer("d\n" + markup("boil") + markup("boil"))
    events = events_of(wire.snapshot(*fragments) + wire.FINISHED)
    output = events[-1]["response"]["output"]
    assert [item["type"] for item in output] == ["reasoning", "message"] * 2 + ["function_call"] * 2
    assert len({item["id"] for item in output}) == len(output)
    assert [event["item"] for event in events if event["type"] == "response.output_item.done"] == output
    for event in events[2:-1]:
        assert (event.get("item_id") or event["item"]["id"]) == output[event["output_index"]]["id"]


def test_the_sequence_numbers_count_every_event():
    events = events_of(wire.by_byte(START + wire.bare(*"x" * 120, "y" * 200, "\t") + wire.REST), keepalive=0)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert len(events) > 1000


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (markup("boil", degrees=80), "function_call_arguments", {"name": "boil", "arguments": '{"degrees":80}'}),
        (markup("agents::spawn"), "function_call_arguments", {"name": "spawn", "namespace": "agents"}),
        (markup("spawn"), "function_call_arguments", {"name": "spawn", "namespace": "agents"}),
        (markup("apply_patch", input='+ "a"\n'), "custom_tool_call_input", {"input": '+ "a"\n'}),
        (markup("apply_patch", patch="a"), "custom_tool_call_input", {"input": '{"patch":"a"}'}),
    ],
    ids=["function", "namespace", "bare name", "custom", "custom with a wrong parameter"],
)
def test_each_kind_of_call(text, name, expected):
    events = events_of(saying(text))[2:]
    assert types_of(events) == ["output_item.added", f"{name}.delta", f"{name}.done", "output_item.done", "completed"]
    kind, _, key = name.rpartition("_")
    added, item = events[0]["item"], events[3]["item"]
    assert item.items() >= (expected | {"type": kind, "status": "completed"}).items()
    assert ("namespace" in item) == ("namespace" in expected)
    assert added == item | {key: "", "status": "in_progress"}
    assert events[1]["delta"] == events[2][key] == item[key]


@pytest.mark.parametrize("body", [WHOLE, START + PAUSED, START + wire.FILTER, saying("Hi\n" + markup("spawn"))])
def test_the_whole_body_is_the_streams_last_response(body):
    whole = dsse.responses.body(dsse.parse(body, check=False, tools=AGENT_TOOLS), model="m")
    assert comparable([wire.frame(whole)]) == comparable([wire.frame(events_of(body)[-1]["response"])])


def test_a_pause_leaves_the_message_incomplete():
    response = events_of(START + PAUSED)[-1]["response"]
    assert (response["status"], response["incomplete_details"]) == ("incomplete", {"reason": "max_output_tokens"})
    assert response["output"][-1]["status"] == "incomplete"


@pytest.mark.parametrize(
    ("rest", "code", "words"),
    [
        (wire.FILTER, "invalid_prompt", "No."),
        (wire.hint("rate_limit_reached"), "rate_limit_exceeded", "rate_limit_reached"),
        (wire.hint("input_exceeds_limit"), "context_length_exceeded", "input_exceeds_limit"),
        (wire.hint("backend_err"), "server_error", "backend_err"),
        (b"", "server_error", "stopped before"),
    ],
)
def test_a_failure_is_in_all_three_places_and_completes_no_message(rest, code, words):
    *before, error, failed = events_of(START + rest)
    assert types_of([error, failed]) == ["error", "failed"]
    for place in (error, error["error"], failed["response"]["error"]):
        assert (place["code"], words in place["message"]) == (code, True)
    assert "output_text.done" not in types_of(before)


def test_nothing_comes_before_created():
    reply = dsse.parse(wire.RATE_LIMITED, check=False)
    opening = ["created", "in_progress"]
    assert types_of(payloads([dsse.responses.Encoder(model="m").end(reply)])) == [*opening, "error", "failed"]
    assert types_of(payloads([dsse.responses.Encoder(model="m").ping()])) == [*opening, "in_progress"]


def test_usage_gets_the_fields_that_it_lacks():
    usage = {"input_tokens": 5, "input_tokens_details": None, "output_tokens_details": {"reasoning_tokens": 2}}
    assert events_of(WHOLE, usage=usage)[-1]["response"]["usage"] == {
        "input_tokens": 5,
        "output_tokens": 0,
        "total_tokens": 5,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 2},
    }


@pytest.mark.spawns
def test_the_command_line_converts_to_it():
    command = [sys.executable, "-m", "dsse", "convert", "--to", "responses", "--model", "m", "-"]
    output = subprocess.check_output(command, input=WHOLE)
    assert comparable([output]) == comparable([b"".join(dsse.responses.stream(WHOLE, model="m"))])
