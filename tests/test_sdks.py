"""The real openai and anthropic SDKs read the encoders' output over loopback, and their models check it."""

import pytest

import dsse
import replies
import wire
from replies import PAUSED, TOOLS, in_turn
from wire import START, START_TEXT, TEXT, THINKING, WHOLE

openai = pytest.importorskip("openai")
anthropic = pytest.importorskip("anthropic")

import sdks  # noqa: E402 (it needs both)
from sdks import ENDINGS, Result  # noqa: E402

CALLS = [("call_1", "boil", {"degrees": 80}), ("call_2", "pour", {})]


@pytest.fixture(params=sdks.STREAM_READERS, ids=lambda reader: reader.__name__)
def sdk(request, server):
    """The encoder, and a function that has its SDK read some output."""
    api = sdks.api_of(request.param)

    def read(output):
        output = list(output)
        sdks.validate_stream(api, output)
        return request.param(server.answer(*output))

    return api, read


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (WHOLE, Result(TEXT, THINKING, "finished", None, [])),
        (START + PAUSED, Result(START_TEXT, THINKING, "paused", None, [])),
        (wire.snapshot(wire.think("Hm")) + PAUSED, Result("", "Hm", "paused", None, [])),
        (wire.snapshot() + wire.FINISHED, Result("", "", "paused", None, [])),
        (START + wire.FILTER, Result(START_TEXT, THINKING, "filtered", "No.", [])),
        (wire.snapshot() + wire.FILTER, Result("", "", "filtered", "No.", [])),
    ],
    ids=["finished", "paused", "paused in thought", "empty", "filtered", "filtered at once"],
)
def test_each_ending(sdk, body, expected):
    api, read = sdk
    output = api.stream(body.splitlines(), lines=True, model="m")
    if api is dsse.responses and expected.ending == "filtered":
        with pytest.raises(openai.APIError, match=r"^No\.$"):
            read(output)
    else:
        assert read(output) == expected._replace(ending=ENDINGS[api][expected.ending])


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (b"", "stopped before"),
        (wire.CLOSE, "stopped before"),
        (wire.hint("generation_err"), "generation_err"),
        (wire.hint("context_length_exceeded"), "maximum context length|prompt is too long"),
        (b"data: {\n\n" + wire.REST, "lost"),
    ],
    ids=["truncated", "merely closed", "failed", "too long", "broken"],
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


def test_pings_between_any_two_events_change_nothing(sdk):
    api, read = sdk
    output = list(api.stream(wire.by_byte(WHOLE), model="m", keepalive=0))
    assert len(output) > len(WHOLE) / 2
    assert read(output) == Result(TEXT, THINKING, ENDINGS[api]["finished"], None, [])


def test_a_call_that_is_split_over_a_drop_and_a_continue(sdk):
    api, read = sdk
    stream = api.stream(in_turn(*replies.SPLIT_CALL), model="m", tools=TOOLS[api])
    result = read(stream)
    calls = [(stream.reply.tool_calls[0].id, "boil", {"degrees": 80})]
    assert result == Result("On it.", "Hm.", ENDINGS[api]["tools"], None, calls)


def test_a_call_that_stays_cut_off_is_not_sent(sdk):
    api, read = sdk
    result = read(api.stream(in_turn(*replies.SPLIT_CALL, limit=2), model="m", tools=TOOLS[api]))
    assert result == Result("On it.", "Hm.", ENDINGS[api]["paused"], None, [])


def test_several_rounds_and_a_callers_tool_calls(sdk):
    api, read = sdk
    parser, encoder = dsse.Parser(markers="link"), api.Encoder(model="m")
    output = [encoder.encode(delta) for body in (START, wire.RESUMED) for delta in parser.stream(body, check=False)]
    output += [encoder.tool_call("call_1", "boil", '{"degrees": 80}'), encoder.tool_call(*CALLS[1])]
    output.append(encoder.end(parser.reply))
    assert read(output) == Result(TEXT, THINKING, ENDINGS[api]["tools"], None, CALLS)


def test_usage_is_the_callers(server):
    def url(api, usage):
        output = list(api.stream(WHOLE, model="m", usage=usage))
        sdks.validate_stream(api, output)
        return server.answer(*output)

    usage = {"prompt_tokens": 1, "completion_tokens": 2, "total_tokens": 3}
    with sdks.chat(url(dsse.openai, usage)).stream(**sdks.ASK) as stream:
        assert stream.get_final_completion().usage.total_tokens == 3
    usage = {"input_tokens": 1, "output_tokens": 2}
    with sdks.responses(url(dsse.responses, usage)).stream(**sdks.ASK_RESPONSES) as stream:
        assert stream.get_final_response().usage.total_tokens == 3
    with sdks.messages(url(dsse.anthropic, usage)).stream(**sdks.ASK) as stream:
        assert stream.get_final_message().usage.to_dict() == usage


@pytest.mark.parametrize(
    ("api", "read"),
    [(dsse.openai, sdks.from_completion), (dsse.responses, sdks.from_response), (dsse.anthropic, sdks.from_message)],
    ids=["openai", "responses", "anthropic"],
)
def test_a_whole_body_passes_the_sdks_validation(api, read):
    def result(source, **options):
        return read(sdks.validate_body(api, api.body(dsse.parse(source, check=False), model="m", **options)))

    assert result(WHOLE, tool_calls=CALLS) == Result(TEXT, THINKING, ENDINGS[api]["tools"], None, CALLS)
    assert result(WHOLE, text="", thinking="omit") == Result("", "", ENDINGS[api]["finished"], None, [])
    assert result(WHOLE, text="Mine", thinking="tags")[:2] == (f"<think>{THINKING}</think>Mine", "")
    assert result(START + PAUSED) == Result(START_TEXT, THINKING, ENDINGS[api]["paused"], None, [])
    assert result(START + wire.FILTER, text="Mine") == Result("", "", ENDINGS[api]["filtered"], "No.", [])


@pytest.mark.parametrize("api", ENDINGS, ids=lambda api: api.__name__)
def test_custom_tools_and_namespaces_pass_the_sdks_validation(api):
    tools = [{"type": "custom", "name": "patch"}, {"type": "namespace", "name": "tea", "tools": TOOLS[dsse.responses]}]
    body = replies.saying(replies.markup("patch", input="+ milk") + replies.markup("tea::boil", degrees=80))
    sdks.validate_stream(api, api.stream(body, model="m", tools=tools))
    whole = sdks.validate_body(api, api.body(dsse.parse(body, tools=tools), model="m"))
    if api is dsse.openai:
        custom, function = whole.choices[0].message.tool_calls
        assert (custom.custom.name, custom.custom.input, function.function.name) == ("patch", "+ milk", "boil")
