"""Tool definitions, and when a reply's calls go out."""

import asyncio
import re

import pytest

import dsml
import dsse
import wire
from dsml import LS, TOOLS, block, invoke, parameter, plain, run
from invariants import feed_rounds, standing
from wire import CLOSE, FINISHED, answer, snapshot, spoken, status, text_of, tokens

CALL = [("run", {"cmd": "ls"})]
SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}}
CALLED = snapshot(answer("So.\n")) + tokens(LS)


def read(*bodies, **options):
    reply, deltas = feed_rounds([[body] for body in bodies], tools=TOOLS, **options)
    return reply, deltas, [delta.value for delta in deltas if delta.kind == "tool_call"]


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {"name": "f", "parameters": SCHEMA}},
        {"type": "function", "name": "f", "parameters": SCHEMA, "strict": True},
        {"name": "f", "input_schema": SCHEMA},
        {"type": "custom", "name": "f", "input_schema": SCHEMA},
    ],
)
def test_a_definition_may_have_the_shape_of_any_api(definition):
    (call,) = dsse.Tools([{"type": "web_search"}, definition]).find(invoke("f", parameter("a", "1", None))).calls
    assert call == dsse.ToolCall(call.id, "f", {"a": "1"})
    assert re.fullmatch("call_[0-9a-f]{24}", call.id)


@pytest.mark.parametrize(
    ("definitions", "words"),
    [
        ({"name": "f"}, "tools must be a list"),
        ("run", "tools must be a list"),
        (["run"], r"tools\[0\] must be an object, not a string"),
        ([{}], "needs a name"),
        ([{"type": ["function"], "name": "f"}], "type must be a string"),
        ([{"name": "f"}, {"type": "function", "function": None}], r"tools\[1\].function must be an object"),
        ([{"type": "function", "function": {"name": 5}}], "needs a name"),
        ([{"name": "f", "input_schema": "{}"}], "input_schema must be an object"),
        ([{"name": "f", "parameters": {"properties": []}}], "properties must be an object"),
        ([{"type": "namespace", "name": "n"}], r"tools\[0\].tools must be a list"),
    ],
)
def test_a_malformed_definition_is_named(definitions, words):
    with pytest.raises(ValueError, match=words):
        dsse.stream(wire.WHOLE, tools=definitions)


@pytest.mark.parametrize("tags", ["act", ["<act>"], [None]])
def test_tags_are_a_list_of_names(tags):
    with pytest.raises(ValueError, match="tags must be"):
        dsse.Tools(TOOLS, tags=tags)


@pytest.mark.parametrize(
    ("schema", "raw", "string", "value"),
    [
        ({"type": ["string", "null"]}, "null", "true", "null"),
        ({"type": ["string", "null"]}, "42", "false", "42"),
        ({"oneOf": [{"type": "string"}, {"type": "integer"}]}, "42", None, 42),
        ({"enum": ["1", "2"]}, "1", "false", "1"),
        ({"$ref": "#/$defs/text"}, "1", None, "1"),
        ({"$ref": "#/properties/a"}, "1", None, 1),
        ({"type": "string"}, '"quoted"', None, '"quoted"'),
        ({"type": "boolean"}, "True", "false", "True"),
        (True, "[1]", "true", "[1]"),
    ],
)
def test_the_type_of_a_value(schema, raw, string, value):
    tools = dsse.Tools([{"name": "f", "parameters": {"properties": {"a": schema}, "$defs": {"text": dsml.STRING}}}])
    assert tools.find(invoke("f", parameter("a", raw, string))).calls[0].arguments == {"a": value}


def test_namespaces_and_custom_tools():
    spaces = [{"type": "namespace", "name": name, "tools": [{"name": "both"}, {"name": f"in_{name}"}]} for name in "ab"]
    tools = dsse.Tools([*spaces, {"type": "custom", "name": "patch"}])
    text = block(invoke("b::both"), invoke("in_a"), invoke("both"), invoke("patch", parameter("input", "{}", None)))
    assert [(call.name, call.namespace, call.is_custom, call.arguments) for call in tools.find(text).calls] == [
        ("both", "b", False, {}),
        ("in_a", "a", False, {}),
        ("both", None, False, {}),
        ("patch", None, True, {"input": "{}"}),
    ]


@pytest.mark.parametrize("tools", [None, [], [{"type": "web_search"}]])
def test_with_no_tools_nothing_is_looked_for(tools):
    assert text_of(dsse.stream(CALLED + FINISHED, tools=tools)) == f"So.\n{LS}"


def test_every_entry_point_finds_the_calls():
    async def main():
        stream = dsse.astream(CALLED + FINISHED, tools=TOOLS)
        return await dsse.aparse(CALLED + FINISHED, tools=TOOLS), [delta async for delta in stream][-2].value

    reply, call = asyncio.run(main())
    assert (
        plain(reply.tool_calls) == plain([call]) == plain(dsse.parse(CALLED + FINISHED, tools=TOOLS).tool_calls) == CALL
    )


def test_calls_go_out_once_just_before_the_status():
    reply, deltas, calls = read(CALLED + FINISHED + FINISHED, snapshot(answer(f"So.\n{LS}"), status="FINISHED"))
    assert [delta.kind for delta in deltas][-2:] == ["tool_call", "status"]
    assert (calls, plain(calls), reply.text) == (reply.tool_calls, CALL, f"So.\n{LS}")


@pytest.mark.parametrize(
    "body",
    [
        CALLED,
        CALLED + CLOSE,
        CALLED + status("INCOMPLETE"),
        CALLED + wire.patch("quasi_status", "SET", "FINISHED") + wire.FILTER,
        CALLED + wire.hint("backend_err") + FINISHED,
        CALLED + b'data: {"v":"\n\n' + FINISHED,
        CALLED + wire.patch(wire.CONTENT, "SET", "No.") + FINISHED,
        tokens(LS) + FINISHED + wire.frame({"updated_at": 1}, "update_session") + CLOSE,
        b"HTTP/2 500\n\n" + CALLED + FINISHED,
    ],
    ids=["cut", "closed", "paused", "filtered", "failed", "damaged", "withdrawn", "read from its middle", "status 500"],
)
def test_no_call_goes_out_unless_the_reply_is_whole(body):
    reply, deltas, calls = read(body)
    assert calls == reply.tool_calls == []
    assert "DSML" not in text_of(deltas) + reply.render()


def test_a_mock_with_no_snapshot_has_its_calls_at_the_end_of_the_round():
    assert plain(read(tokens(LS) + FINISHED)[2]) == CALL


@pytest.mark.parametrize("more", [tokens(run("pwd")), wire.patch(wire.CONTENT, "SET", "No.")])
def test_calls_that_change_after_they_went_out_break_the_reply(more):
    reply, _, calls = read(CALLED + FINISHED + more)
    assert (plain(calls), reply.outcome, reply.tool_calls) == (CALL, "broken", [])


def test_markup_that_comes_after_the_status_is_no_answer_either():
    assert read(snapshot(answer("So.\n")) + FINISHED + tokens(block()))[0].error.reason == "bad_tool_call"


@pytest.mark.parametrize("ending", [b"", status("INCOMPLETE") + CLOSE])
def test_a_call_may_be_split_anywhere_over_two_rounds(ending):
    text = f"So.\n\n{LS}"
    for at in range(len(text)):
        rounds = [snapshot(answer("")) + tokens(text[:at]) + ending, wire.RATE_LIMITED]
        _, deltas, calls = read(*rounds, snapshot(answer(text[: at + 1])) + tokens(text[at + 1 :]) + FINISHED)
        assert (text_of(deltas), plain(calls)) == ("So.", CALL)


def test_after_a_retraction_the_new_text_is_sifted_afresh():
    _, deltas, calls = read(CALLED + wire.patch(wire.CONTENT, "SET", "New.\n") + tokens(block(run("pwd"))) + FINISHED)
    assert (standing(deltas)[0], plain(calls)) == ("New.", [("run", {"cmd": "pwd"})])


def test_links_never_change_the_arguments():
    body = snapshot(wire.search("https://a.example/"), answer("a[citation:1]\n")) + tokens(run("[citation:1]"))
    reply, deltas, calls = read(body + FINISHED, markers="link")
    assert (text_of(deltas), calls[0].arguments) == ("a[1](https://a.example/)", {"cmd": "[citation:1]"})
    assert len(reply.citations) == 1


def test_markup_that_gives_no_call_fails_the_reply():
    with pytest.raises(dsse.UpstreamError) as raised:
        dsse.parse(spoken(["So.\n", LS[:-40]]), tools=TOOLS)
    error = raised.value
    assert (error.reason, error.kind, error.payload) == ("bad_tool_call", "tool_call", LS[:-40])
    assert (error.reply.render(), error.reply.next_request, "never" in error.message) == ("So.", None, True)


def test_a_problem_after_a_good_call_is_logged(caplog):
    assert plain(dsse.parse(spoken([run("ls"), invoke("")]), tools=TOOLS).tool_calls) == CALL
    assert "no name" in caplog.text


@pytest.mark.parametrize(
    ("reasoning", "rest", "outcome"),
    [
        (LS + LS, b"", "incomplete"),
        (run("rm a") + LS, b"", "incomplete"),
        (LS + run("rm a"), b"", "incomplete"),
        (LS + " or not", b"", "incomplete"),
        (LS, wire.add(answer("No.")), "finished"),
    ],
)
def test_other_calls_in_the_reasoning_are_drafts(reasoning, rest, outcome):
    reply, deltas, calls = read(snapshot(wire.think(reasoning)) + rest + FINISHED)
    assert (reply.outcome, calls, standing(deltas)[1]) == (outcome, [], reasoning)


def test_only_white_space_and_what_may_begin_a_call_wait():
    parser = dsse.Parser(tools=TOOLS)
    parser.feed(snapshot(answer("")) + tokens(""))
    pieces = ["a ", "<", " b", "\n<to", "p>", " <calls>", "\n", "x `<calls>", "` <｜DS"]
    sent = [text_of(parser.feed(wire.bare(piece))) for piece in pieces]
    assert sent == ["a", "", " < b", "", "\n<top>", "", "", " <calls>\nx `<calls>", "`"]
    assert text_of(parser.close()) == " <｜DS"


def test_prose_code_and_the_body_of_a_call_run_no_python(monkeypatch):
    for start, token in (("", "word \n"), ("```\n", "a[0] < b\n"), (LS[:70], "a[0] < b\n")):
        parser = dsse.Parser(tools=TOOLS, markers="link")
        parser.feed(snapshot(answer("")) + tokens(start))
        calls = []
        monkeypatch.setattr("dsse._text.lookout.Lookout.places", calls.append)
        monkeypatch.setattr("dsse._state.patches.Scope.apply", calls.append)
        parser.feed(wire.bare(token) * 3)
        monkeypatch.undo()
        assert (calls, parser.reply.text) == ([], start + token * 3)


@pytest.mark.parametrize(
    "text", ["<calls> x" * 20_001, run("ls") * 40_000, run("ls") + invoke("f", "{" * 101)], ids=len
)
def test_the_grammar_counts_against_the_budget(text):
    for reply in (dsse.parse(spoken([text]), tools=TOOLS, check=False), read(b"".join(spoken([text])))[0]):
        assert (type(reply.error), reply.tool_calls) == (dsse.LimitError, [])


@pytest.mark.parametrize("fault", [wire.hint("backend_err"), b'data: {"v":"\n\n'])
def test_a_reply_that_was_given_up_and_then_mended_shows_what_render_does(fault):
    search, text = wire.search("https://a.example/"), f"a[citation:1]\n```\n{run('b')}[citation:1]\n```\nc{LS}"
    for at in range(len(text)):
        rounds = snapshot(search, answer(text[:at])) + fault, snapshot(search, answer(text[:at])) + tokens(text[at:])
        reply, deltas, calls = read(rounds[0], rounds[1] + FINISHED, markers="link")
        assert (standing(deltas)[0], plain(calls)) == (reply.render("link"), CALL)
