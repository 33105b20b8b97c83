"""The real openai and anthropic SDKs read the encoders' output over loopback."""

import pytest

import dsse
import wire
from wire import START, START_TEXT, TEXT, THINKING, WHOLE

openai = pytest.importorskip("openai")
anthropic = pytest.importorskip("anthropic")

import sdks  # noqa: E402 (it needs both)
from sdks import Result  # noqa: E402

ENDINGS = {
    dsse.openai: {"finished": "stop", "tools": "tool_calls", "filtered": "content_filter", "incomplete": "length"},
    dsse.anthropic: {"finished": "end_turn", "tools": "tool_use", "filtered": "refusal", "incomplete": "max_tokens"},
}
CALLS = [("call_1", "boil", {"degrees": 80}), ("call_2", "pour", {})]


@pytest.fixture(params=sdks.READERS, ids=lambda reader: reader.__name__)
def sdk(request, server):
    """The encoder, and a function that has its SDK read some output."""
    reader = request.param
    return getattr(dsse, reader.__name__.partition("_")[0]), lambda output: reader(server.answer(*output))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (WHOLE, Result(TEXT, THINKING, "finished", None, [])),
        (START + wire.status("INCOMPLETE"), Result(START_TEXT, THINKING, "incomplete", None, [])),
        (wire.snapshot() + wire.FINISHED, Result("", "", "incomplete", None, [])),
        (START + wire.FILTER, Result(START_TEXT, THINKING, "filtered", "No.", [])),
        (wire.snapshot() + wire.FILTER, Result("", "", "filtered", "No.", [])),
    ],
    ids=["finished", "incomplete", "empty", "filtered", "filtered at once"],
)
def test_each_ending(sdk, body, expected):
    api, read = sdk
    output = api.stream(body.splitlines(), lines=True, model="m")
    assert read(output) == expected._replace(ending=ENDINGS[api][expected.ending])


@pytest.mark.parametrize(
    ("rest", "words"),
    [(b"", "stopped before"), (wire.hint("generation_err"), "generation_err"), (b"data: {\n\n" + wire.REST, "lost")],
    ids=["truncated", "failed", "broken"],
)
def test_a_failure_after_some_text_raises_in_the_sdk(sdk, rest, words):
    api, read = sdk
    with pytest.raises(sdks.ERRORS, match=words):
        read(api.stream(START + rest, model="m"))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("field", ("ad", "bc")), ("tags", ("<think>b</think>a<think>c</think>d", "")), ("omit", ("ad", ""))],
)
def test_each_thinking_mode(sdk, mode, expected):
    api, read = sdk
    body = wire.snapshot(wire.think("b"), wire.answer("a"), wire.think("c"), wire.answer("d")) + wire.FINISHED
    assert read(api.stream(body, model="m", thinking=mode))[:2] == expected


def test_several_rounds_and_a_callers_tool_calls(sdk):
    api, read = sdk
    parser, encoder = dsse.Parser(markers="link"), api.Encoder(model="m")
    output = [encoder.encode(delta) for body in (START, wire.RESUMED) for delta in parser.stream(body, check=False)]
    output += [encoder.tool_call("call_1", "boil", '{"degrees": 80}'), encoder.tool_call(*CALLS[1])]
    output.append(encoder.end(parser.reply))
    assert read(output) == Result(TEXT, THINKING, ENDINGS[api]["tools"], None, CALLS)


def test_usage_is_the_callers(server):
    reply, usage = dsse.parse(WHOLE), {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}
    with sdks.chat(server.answer(dsse.openai.Encoder(model="m").end(reply, usage))).stream(**sdks.ASK) as stream:
        assert stream.get_final_completion().usage.total_tokens == 3
    output = dsse.anthropic.Encoder(model="m").end(reply, {"input_tokens": 1, "output_tokens": 2})
    with sdks.messages(server.answer(output)).stream(**sdks.ASK) as stream:
        assert stream.get_final_message().usage.to_dict() == {"input_tokens": 1, "output_tokens": 2}


@pytest.mark.parametrize(
    ("api", "read"),
    [
        (dsse.openai, lambda body: sdks.from_completion(openai.types.chat.ChatCompletion.model_validate(body))),
        (dsse.anthropic, lambda body: sdks.from_message(anthropic.types.Message.model_validate(body))),
    ],
    ids=["openai", "anthropic"],
)
def test_a_whole_body_passes_the_sdks_validation(api, read):
    whole = api.body(dsse.parse(WHOLE), model="m", tool_calls=CALLS)
    assert read(whole) == Result(TEXT, THINKING, ENDINGS[api]["tools"], None, CALLS)
    filtered = api.body(dsse.parse(START + wire.FILTER), model="m")
    assert read(filtered) == Result("", "", ENDINGS[api]["filtered"], "No.", [])
