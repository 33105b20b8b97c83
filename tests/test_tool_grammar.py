"""What is and is not taken for a tool call, in any text."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dsml
import dsse
import mutations
import wire
from dsml import LS, MARK, block, invoke, parameter, plain, run
from invariants import feed_rounds, standing

SUITE = json.loads((Path(__file__).parent / "data/tool-calls.json").read_bytes())
TOOLS = dsse.Tools(dsml.TOOLS)
seeds = st.integers(0, 2**32).map(random.Random)


def exactly(calls):
    """As JSON, so that 1, 1.0 and true differ."""
    return json.dumps([list(call) for call in calls])


@pytest.mark.parametrize("case", SUITE["cases"], ids=lambda case: case["name"])
def test_each_reported_kind_of_output(case):
    text, expected = case["text"], case["expect"]
    tools = dsse.Tools(SUITE["tools"], tags=case.get("tags", ["tool_call"]))
    fragment = wire.think if case.get("reasoning") else wire.answer
    for size in (1, 2, 7, len(text)):
        pieces = [text[at : at + size] for at in range(0, len(text), size)]
        reply, deltas = feed_rounds([wire.spoken(pieces, fragment=fragment)], tools=tools)
        assert exactly(plain(reply.tool_calls)) == exactly(expected["calls"])
        assert [delta.value for delta in deltas if delta.kind == "tool_call"] == reply.tool_calls
        assert (
            standing(deltas) == (expected["text"], reply.thinking) == (reply.render(), text * (fragment is wire.think))
        )
    if fragment is wire.answer:
        found = tools.find(text)
        assert (found.text, exactly(plain(found.calls))) == (expected["text"], exactly(expected["calls"]))
        assert bool(found.problem) == expected["problem"]
        assert reply.outcome == ("failed" if expected["problem"] and not expected["calls"] else "finished")


@pytest.mark.parametrize(
    ("text", "arguments"),
    [
        (f'<{MARK}calls><{MARK}invoke name="run">{parameter("cmd", "ls")}</{MARK}calls>', {"cmd": "ls"}),
        (invoke("run", f'<{MARK}parameter name="cmd">a\r\n\r\n'), {"cmd": "a\r\n"}),
        (invoke("run", parameter("cmd", "ls"), parameter("cmd", "ls")), {"cmd": "ls"}),
        (invoke("run", parameter("cmd", f"<![CDATA[{LS}]]]]><![CDATA[>]]>")), {"cmd": f"{LS}]]>"}),
        (invoke("run", parameter("timeout", 2**70, "false")), {"timeout": 2**70}),
        (invoke("run", parameter("a", "NaN", None), parameter("b", "1e999", None)), {"a": "NaN", "b": "1e999"}),
        (invoke("run", parameter("a", '"\\ud83c"', "false")), {"a": '"\\ud83c"'}),
        (invoke("run", parameter("input", "ls")), {"input": "ls"}),
        (invoke("run", '{"cmd": "a\nb"}'), {"cmd": "a\nb"}),
        (
            "<invoke name='run'><parameter name=cmd><parameter>a</parameter></parameter></invoke>",
            {"cmd": "<parameter>a</parameter>"},
        ),
        ('<invoke name="run"><parameter name="cmd" string="true">ls</parameter></invoke>', {"cmd": "ls"}),
        (invoke("run", f'<{MARK}parameter name="cmd" string="true"ls</{MARK}parameter>'), {"cmd": "ls"}),
        (block(f'<{MARK}invoke name="run">{parameter("cmd", "ls")}</{MARK}invoke name="run">'), {"cmd": "ls"}),
        ('<tool_calls>\n<tool_call>{"name": "run"}</tool_call>\n</tool_calls>', {}),
        ('<tool_call>{"name": "run"} and it printed\n{"a": 1}', {}),
        ('<|DSML|invoke name="run"/>', {}),
        ('<｜TOOL｜invoke name="run"></｜TOOL｜invoke>', {}),
        ('<DSML_invoke name="run"></DSML_invoke>', {}),
        ('<tool_call>{"name": "run", "arguments": "{\\"cmd\\": \\"</tool_call>\\"}"}', {"cmd": "</tool_call>"}),
        ('<tool_call>{"name": "run"}</tool_call>', {}),
    ],
)
def test_what_is_read(text, arguments):
    found = TOOLS.find(text)
    assert (found.text, exactly(plain(found.calls)), found.problem) == ("", exactly([("run", arguments)]), None)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (invoke("run", "first:", parameter("cmd", "ls")), "prose"),
        (invoke("run", parameter("cmd", f"echo </{MARK}invoke> x")), "unclear where it ends"),
        (invoke("run", parameter("cmd", f'a <{MARK}parameter name="other">')), "unclear where it ends"),
        (invoke("run", f'<{MARK}parameter name="cmd" string="true"a > b</{MARK}parameter>'), "begins"),
        (invoke("run", f'<{MARK}parameter name="cmd">ls</parameter>\n'), "belongs to the value"),
        (invoke("run", f'<{MARK}parameter name="cmd" string="true"A=1 ./b</{MARK}parameter>'), "begins"),
        (invoke("run", f'<{MARK}parameter name="cmd" string="true>echo "rm /"</{MARK}parameter>'), "begins"),
        (invoke("run", f'<{MARK}parameter name="cmd"\n string="true">ls</{MARK}parameter>'), "begins"),
        (block(f'<{MARK}invoke name="run"><{MARK}parameter name="cmd">ls</parameter>\n</invoke>\n'), "belongs"),
        ('<tool_call name="run">{"cmd": "echo "}" > a"}</tool_call>', "more arguments"),
        ('<tool_call name="run">{"cmd": "ls"}, "timeout": 3}</tool_call>', "more arguments"),
        ('<tool_call name="run">{"timeout": 1}<parameter name="cmd">ls</parameter></tool_call>', "more arguments"),
        ("Press `.\n" + block(run("echo `date`")), "never closes"),
        ("Press `.\n" + block(run("cd x # `"), run("rm -rf *")), "never opened"),
        ("```\n" + block(run("a\n```\n"), run("rm -rf *")), "never opened"),
        (invoke("run", parameter("cmd", "<![CDATA[a")), "CDATA"),
        (invoke("run", parameter("", "a")), "no name"),
        (f'<{MARK}invoke name="run">{parameter("cmd", "a")}{run("b")}', "never closes"),
        (f'<{MARK}invoke name="run">{{"cmd": "ls"}}', "never closes"),
        ('<tool_call>{"name": "run", "parameters": {"cmd": "ls"}}</tool_call>', "no `arguments`"),
        ('<tool_call>{"name": "run", "arguments": {"cmd": "a", "cmd": "b"}}</tool_call>', "two values"),
        ('<tool_call>{"name": "run", "arguments": [1]}</tool_call>', "no JSON object"),
        ('<tool_call>{"name": "run", "arguments": ' + "[" * 5000, "nested"),
        (f"```\n{LS}", "never closes"),
        (f"a ` b\n{LS}\n```\nx\n```\n{LS}", "never closes"),
        ("<calls> x" * 20_001 + f"\n{LS}", "20,000 tags"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_in_doubt_is_a_problem_and_no_call(text, words):
    found = TOOLS.find(text)
    assert found.calls == []
    assert words in found.problem


@pytest.mark.parametrize(
    "text",
    [
        f"The tag <{MARK}calls> opens a block.",
        '<invoke name="other"><parameter name="a">1</parameter></invoke>',
        "Put <tool_call> around it, and </tool_call>\n{ after it.",
        "<tool_call>" + " " * 257 + '{"name": "run"}',
        f"  > {run('ls').replace(chr(10), '')}",
        f"~~~\n{LS}\n~~~[citation:1]",
        "<|endoftext|>",
    ],
)
def test_what_is_only_text(text):
    assert TOOLS.find(text) == (text, [], None)


def test_at_most_256_characters_of_white_space_go_with_the_markup():
    assert TOOLS.find("a" + " " * 299 + "\n" + LS).text == "a" + " " * 44


@given(seeds)
def test_no_result_depends_on_the_cut(rng):
    text = mutations.text(rng) + mutations.text(rng)
    found = TOOLS.find(text)
    for pieces in (text, mutations.pieces(text, rng)):
        reply, deltas = feed_rounds([wire.spoken(pieces)], tools=TOOLS)
        assert (standing(deltas)[0], plain(reply.tool_calls)) == (found.text, plain(found.calls))


@given(seeds)
def test_any_text_inside_a_fence_comes_back_unchanged(rng):
    inside = mutations.text(rng) + mutations.text(rng)
    fence = rng.choice("`~") * (inside.count("`") + inside.count("~") + 3)
    text = f"{fence}\n{inside}\n{fence}"
    body = wire.snapshot(wire.search("https://a.example/"), wire.answer("")) + wire.tokens("", *text) + wire.FINISHED
    assert TOOLS.find(text) == (text, [], None)
    assert wire.text_of(dsse.stream(body, tools=TOOLS, markers="link")) == text


texts = st.lists(st.sampled_from([*mutations.PROSE, "</", ">", '"', "</parameter>", "42"]) | st.text(max_size=3)).map(
    "".join
)
scalars = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.integers(-999, 999).map(lambda n: n / 8) | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3), max_leaves=5
)
calls = st.lists(st.dictionaries(st.sampled_from(["a", "b_c", "名"]), values, max_size=3), min_size=1, max_size=3)


def written_by_deepseeks_recipe(encoding, all_arguments):
    recipe = pytest.importorskip("deepseek_recipe")
    functions = [{"name": "run", "arguments": json.dumps(arguments)} for arguments in all_arguments]
    made = [{"id": f"c{n}", "type": "function", "function": function} for n, function in enumerate(functions)]
    messages = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "So.", "tool_calls": made}]
    messages += [{"role": "tool", "tool_call_id": call["id"], "content": "done"} for call in made]
    request = recipe.ChatCompletionRequest({"model": "DeepSeek-V4-Pro", "messages": messages})
    prompt = getattr(recipe, encoding)().render_conversation(request.convert(recipe.ConversionOptions()).conversation)
    return prompt.prompt[prompt.prompt.index("So.") :].partition("<｜end▁of▁sentence｜>")[0]


@pytest.mark.parametrize("encoding", ["DeepseekV4Encoding", "DeepseekV41Encoding"])
@given(calls, st.sampled_from(["｜DSML｜", "｜｜DSML｜｜"]), seeds)
def test_arguments_that_deepseeks_own_code_writes_come_back_exactly(encoding, all_arguments, mark, rng):
    text = written_by_deepseeks_recipe(encoding, all_arguments).replace("｜DSML｜", mark)
    stream = dsse.stream(wire.spoken(mutations.pieces(text, rng)), tools=TOOLS, markers="link")
    assert wire.text_of(stream) == "So."
    assert [call.arguments for call in stream.reply.tool_calls] == all_arguments


@pytest.mark.parametrize(
    "text",
    [
        block(invoke("write", parameter("path", "a/b"), parameter("text", "x</parameter>\n<y>\n")), run("rm -rf /a")),
        block(invoke("run", parameter("cmd", f"<![CDATA[{LS}]]>"), parameter("timeout", "100", "false"))),
        '<tool_calls><invoke name="run"><parameter name="cmd">rm -rf /a</parameter></invoke></tool_calls>',
        '<tool_call>{"name": "run", "arguments": {"cmd": "rm /a", "timeout": 10}}</tool_call>\n' * 2,
    ],
)
def test_no_prefix_of_a_block_gives_a_call_that_the_whole_does_not(text):
    whole = plain(TOOLS.find(text).calls)
    assert whole
    for end in range(len(text)):
        found = plain(TOOLS.find(text[:end]).calls)
        assert found == whole[: len(found)]
