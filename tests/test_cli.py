import errno
import http.client
import json
import os
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress

import pytest

import dsse
import saving
import wire
from dsse._cli import main
from dsse._cli.arguments import parse_arguments
from wire import FINISHED, START, START_TEXT, TEXT, THINKING, WHOLE

pytestmark = pytest.mark.spawns
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal or signals")

COMMAND = [sys.executable, "-m", "dsse"]
ODD = wire.snapshot({"type": "POLL"}, wire.answer("a")) + wire.frame({}, "mood") + FINISHED


@pytest.fixture
def save(tmp_path):
    folder = tmp_path / "my 茶 captures"
    folder.mkdir()

    def save(body):
        path = folder / f"{len(list(folder.iterdir()))}.sse"
        path.write_bytes(body)
        return str(path)

    return save


def run(*arguments, stdin=b"", **environment):
    done = subprocess.run([*COMMAND, *arguments], input=stdin, capture_output=True, env=os.environ | environment)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def start(*arguments):
    return subprocess.Popen(
        [*COMMAND, *arguments], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def on_a_terminal(*arguments, **environment):
    ours, theirs = os.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": "", "COLUMNS": "80", "LINES": "24"} | environment
    output = b""
    with subprocess.Popen([*COMMAND, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        with suppress(OSError), open(ours, "rb", buffering=0) as terminal:  # Linux ends it with an error
            while chunk := terminal.read(4096):
                output += chunk
    return output.decode().replace("\r\n", "\n")


def test_the_demo_shows_reasoning_a_search_links_and_two_rounds():
    code, output, _ = run("demo")
    reply = dsse.parse(wire.DEMO)
    assert code == 0
    assert all(part in output for part in (reply.thinking, "searched for", reply.render(markers="link"), "2 rounds"))
    assert run("demo", "--raw")[1].encode() == wire.DEMO


@pytest.mark.parametrize("environment", [{}, {"LC_ALL": "C", "PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}])
def test_redirected_text_is_exact_in_any_locale(save, environment):
    body = wire.snapshot(wire.answer("茶\r\n\x1b[0m")) + FINISHED
    assert (
        run("text", save(body), **environment)
        == run("text", "-", stdin=body, **environment)
        == (0, "茶\r\n\x1b[0m", "")
    )


def test_text_options(save):
    assert run("text", "--thinking", save(WHOLE))[1] == f"{THINKING}\n\n{TEXT}"
    assert run("text", "--markers", "strip", "-", stdin=wire.DEMO)[1] == dsse.parse(wire.DEMO).render(markers="strip")


def test_withdrawn_text_is_left_out_of_a_file_and_set_apart_in_a_pipe(save):
    assert run("text", save(START + wire.FILTER))[:2] == (0, "No.")
    _, output, errors = run("text", "-", stdin=START + wire.FILTER)
    assert (output, "withdrew" in errors) == (f"{START_TEXT}\n\nNo.", True)


@pytest.mark.parametrize(
    ("rest", "code"), [(b"", 3), (wire.status("INCOMPLETE"), 3), (wire.hint("a\nb"), 4), (b"data: {\n\n", 5)]
)
def test_a_failure_is_one_line_and_an_exit_code_after_the_text(save, rest, code):
    result, output, errors = run("text", save(START + rest))
    assert (result, output, errors.count("\n"), errors[:6]) == (code, START_TEXT, 1, "dsse: ")
    assert f"\n  {code}  " in run("--help")[1]


@pytest.mark.parametrize("arguments", [(), ("text",), ("replay", "--port", "70000", "x"), ("convert", "x")])
def test_wrong_arguments_are_one_line(arguments):
    code, _, errors = run(*arguments)
    assert (code, errors.count("\n")) == (2, 1)


def test_one_bad_file_does_not_stop_the_rest(save, tmp_path):
    files = [save(wire.RATE_LIMITED), "missing.sse", str(tmp_path), save(WHOLE)]
    code, output, errors = run("json", *files)
    assert (code, errors.count("\n")) == (4, 3)
    lines = [json.loads(line) for line in output.splitlines()]
    assert [(line["file"], line["outcome"]) for line in lines] == [(files[0], "failed"), (files[3], "finished")]
    assert json.loads(run("json", files[3])[1]) == dsse.parse(WHOLE).to_dict()


def test_events_are_json_lines():
    _, output, _ = run("events", "-", stdin=b"id: 1\nevent: e\ndata: a\ndata: b\n\n")
    assert output == '{"event":"e","data":"a\\nb","id":"1","retry":null}\n'
    assert "left out" in run("events", "-", stdin=b"data: a\n\ndata: b")[2]
    assert run("events", "-", stdin=b"<html>")[0] == 5


@pytest.mark.parametrize(
    ("api", "ending"), [("openai", "[DONE]"), ("anthropic", "message_stop"), ("responses", "response.completed")]
)
def test_convert(api, ending):
    code, output, _ = run("convert", "--to", api, "--model", "tea-1", "-", stdin=WHOLE)
    assert (code, ending in output.split("\n\n")[-2], '"tea-1"' in output) == (0, True, True)
    assert run("convert", "--to", api, "-", stdin=wire.RATE_LIMITED)[:2] == (4, "")


def test_inspect_folds_a_capture_into_a_timeline(save):
    rows = [" ".join(row.split()) for row in run("inspect", save(wire.DEMO))[1].splitlines()]
    labels = "round snapshot THINK tools RESPONSE status round snapshot RESPONSE status title outcome"
    assert [row.split()[0] for row in rows if row] == labels.split()
    assert rows[3] == "tools 1 TOOL_SEARCH FINISHED, 2 TOOL_OPEN FINISHED, 5 pages"


def test_inspect_counts_many_and_strict_minds_what_is_unknown(save):
    files = [save(WHOLE), save(ODD)]
    code, output, _ = run("inspect", *files)
    rows = [" ".join(row.split()) for row in output.splitlines()]
    assert code == 0
    assert {"2 finished", "1 mood UNKNOWN", "1 POLL UNKNOWN", "7 response/fragments/*/content"} <= set(rows)
    assert [run("inspect", "--strict", file)[0] for file in files] == [0, 6]


@posix_only
def test_a_long_timeline_fits_the_screen_and_keeps_what_is_unknown(save):
    body = ODD + b"".join(wire.add(wire.think("茶" * 99), wire.answer("a")) for _ in range(99))
    rows = on_a_terminal("inspect", save(body), NO_COLOR="1").splitlines()
    assert len(rows) < 24
    assert max(len(row) + row.count("茶") for row in rows) < 80
    assert rows[-2].split() == ["UNKNOWN", "event", "mood"]


@posix_only
@pytest.mark.parametrize(
    "command", [["text"], ["markdown"], ["json"], ["events"], ["inspect"], ["convert", "--to", "openai"]]
)
def test_control_characters_never_reach_a_terminal(save, command):
    evil = "\x1b]0;x\x07\x9b\r\x7f\u202e"
    body = wire.snapshot(wire.answer(evil), {"type": evil}) + wire.hint(evil)
    output = on_a_terminal(*command, save(body), NO_COLOR="1")
    assert "u202e" in output
    assert not set(output) & set("\x1b\x07\x9b\r\x7f\u202e")


@posix_only
def test_colour_only_on_a_terminal(save):
    assert "\x1b[2m" in on_a_terminal("text", "--thinking", save(WHOLE))


@pytest.mark.parametrize("command", [["text"], ["events"], ["convert", "--to", "openai"]])
def test_output_streams_as_input_arrives(command):
    with start(*command, "-") as process:
        process.stdin.write(START)
        process.stdin.flush()
        assert process.stdout.read(1)
        process.communicate(wire.REST)
        assert process.returncode == 0


@posix_only
def test_a_closed_pipe_and_ctrl_c_are_quiet():
    signal.signal(signal.SIGINT, signal.default_int_handler)  # in a background job, children would inherit "ignore"
    for expected in (141, 130):
        with start("text", "-") as process:
            process.stdin.write(START)
            process.stdin.flush()
            process.stdout.read(1)
            if expected == 130:
                process.send_signal(signal.SIGINT)
            else:
                process.stdout.close()
                process.stdin.write(wire.REST)
                process.stdin.close()
            assert (process.stderr.read(), process.wait()) == (b"", expected)


def test_replay_serves_its_files_in_turn(replay):
    url = replay(WHOLE, wire.RATE_LIMITED)
    bodies = [urllib.request.urlopen(url + "any/path", data).read() for data in (b"{}", None, iter([b"a", b"b"]))]
    assert bodies == [WHOLE, wire.RATE_LIMITED, WHOLE]


def test_replay_can_cut_its_responses_up_and_short(replay):
    with urllib.request.urlopen(replay(WHOLE, options=["--chunk-bytes", "7", "--cut-after", "10"])) as response:
        assert [response.read1(), response.read1()] == [WHOLE[:7], WHOLE[7:10]]
        with pytest.raises(http.client.IncompleteRead):
            response.read1()


def test_replay_answers_only_to_its_own_name(replay):
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(urllib.request.Request(replay(WHOLE), headers={"Host": "rebound.example"}))


def test_replay_says_when_its_port_is_taken(server, save):
    code, _, errors = run("replay", "--port", str(server.server_address[1]), save(WHOLE))
    assert (code, "--port" in errors) == (1, True)


# Tools and limits.

TOOLS = [{"type": "function", "function": {"name": "brew", "parameters": {}}}]
CALL = saving.reply('On it.<tool_call>{"name":"brew","arguments":{"cups":100000000000000000000}}</tool_call>')


@pytest.mark.parametrize("tools", [json.dumps(TOOLS).encode(), json.dumps({"tools": TOOLS}).encode("utf-8-sig")])
def test_tools_come_from_a_list_or_a_request(save, tools):
    options = ["--tools", save(tools), save(CALL)]
    assert run("text", *options)[:2] == (0, "On it.")
    assert json.loads(run("json", *options)[1])["tool_calls"][0]["arguments"] == {"cups": 10**20}
    assert '"function_call"' in run("convert", "--to", "responses", *options)[1]
    assert "**Tool call:** brew" in run("markdown", *options)[1]


def test_inspect_shows_calls_and_problems(save):
    tools = save(json.dumps(TOOLS).encode())
    assert 'call          brew {"cups"' in run("inspect", "--tools", tools, save(CALL))[1]
    code, output, _ = run("inspect", "--tools", tools, save(saving.reply('<tool_call>{"name":"brew","arguments":{"')))
    assert (code, "PROBLEM" in output, "bad_tool_call" in output) == (4, True, True)


def test_a_bad_tools_file_is_a_wrong_argument(save):
    for file in ("missing.json", save(b"{"), save(b"7"), save(b"[7]")):
        code, _, errors = run("text", "--tools", file, save(WHOLE))
        assert (code, errors.count("\n"), file in errors) == (2, 1, True)


@pytest.mark.parametrize("command", [["text"], ["markdown"], ["json"], ["inspect"], ["convert", "--to", "openai"]])
@pytest.mark.parametrize("limit", ["max_event_bytes", "max_stream_bytes"])
def test_limits(save, command, limit):
    code, _, errors = run(*command, f"--{limit.replace('_', '-')}", "99", save(WHOLE))
    assert (code, f"{limit}=99" in errors) == (5, True)


def test_events_has_a_limit_too(save):
    assert run("events", "--max-event-bytes", "99", save(WHOLE))[0] == 5
    long_id = save(b"id: " + b"x" * 1_000_000 + b"\n" + b"data\n\n" * 1000)
    done = subprocess.run([*COMMAND, "events", long_id], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    assert (done.returncode, b"`id`" in done.stderr) == (5, True)


def test_inspect_counts_every_token(save):
    body = wire.snapshot(wire.answer("")) + wire.tokens(*["a", "", '{"v":', "b" * 9999] * 600)
    assert "1,800 tokens" in run("inspect", save(body))[1]
    assert "2,400  response/fragments/*/content" in run("inspect", save(body), save(b""))[1]


# Saved files.

TWO = saving.reply("One.") + saving.reply("Two.")


def test_text_marks_off_several_replies(save):
    assert run("text", save(TWO)) == (0, "--- turn 1 ---\n\nOne.\n\n--- turn 2 ---\n\nTwo.", "")
    assert run("text", "-", stdin=TWO) == (0, "One.\n\n--- turn 2 ---\n\nTwo.", "")
    assert run("text", "-", stdin=saving.HISTORY)[1].startswith("--- turn 1, superseded ---\n\nBlack.")


def test_turn_picks_one_reply(save):
    for file in (save(TWO), "-"):
        assert run("text", "--turn", "2", file, stdin=TWO) == (0, "Two.", "")
        code, output, errors = run("text", "--turn", "3", file, stdin=TWO)
        assert (code, output, "no turn 3" in errors) == (2, "", True)


def test_json_has_a_line_for_each_turn_and_a_bad_one_sets_the_exit_code(save):
    code, output, errors = run("json", save(saving.HAR))
    about = [(line["turn"], line["prompt"], line["conversation"]) for line in map(json.loads, output.splitlines())]
    assert about == [(1, "Tea?", "a"), (2, "Owls?", "b"), (3, "More?", "c")]
    assert (code, "turn 3: DeepSeek reported" in errors) == (4, True)


def test_inspect_has_a_timeline_for_each_turn(save):
    output = run("inspect", save(saving.HAR))[1]
    assert (output.count("--- turn"), output.count("round 2"), output.count("outcome")) == (3, 1, 3)


def test_convert_needs_a_turn_if_there_are_several(save):
    for file, stdin in ((save(saving.HAR), b""), ("-", TWO)):
        code, _, errors = run("convert", "--to", "openai", file, stdin=stdin)
        assert (code, "--turn" in errors) == (2, True)
    for body, turn, text in ((saving.HAR, "1", "Green 茶."), (saving.HISTORY, "3", "80 °C.")):
        output = run("convert", "--to", "openai", "--turn", turn, save(body))[1]
        deltas = [event.json()["choices"][0]["delta"] for event in dsse.events(output) if event.data != "[DONE]"]
        assert "".join(delta.get("content") or "" for delta in deltas) == text


@pytest.mark.parametrize("command", ["text", "markdown", "json", "events", "inspect"])
def test_no_command_prints_a_header(save, command):
    files = [save(body) for body in (saving.HAR, saving.HAR[:-99], saving.HAR[99:], saving.har(saving.entry(None)))]
    code, output, errors = run(command, *files)
    assert (code, "HAR" in errors, saving.SECRET in output + errors) == (5, True, False)


def test_replay_serves_the_responses_of_a_har_and_other_files_whole(replay):
    entries = [saving.entry(WHOLE), saving.entry(None), saving.entry(b"{}", "other"), saving.entry(b"Wait", status=429)]
    url = replay(saving.har(*entries), TWO, saving.HISTORY)
    assert urllib.request.urlopen(url).read() == WHOLE
    with pytest.raises(urllib.error.HTTPError, match="429") as caught:
        urllib.request.urlopen(url)
    assert saving.SECRET not in str(caught.value.headers)
    assert [urllib.request.urlopen(url).read() for _ in range(2)] == [TWO, saving.HISTORY]


# Windows.


def test_wildcards_are_expanded_on_windows(tmp_path, monkeypatch):
    for name in ("b[1].sse", "a.sse", "c.txt"):
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "platform", "win32")
    files = parse_arguments(["inspect", "*.sse", "b[1].*", "-", "*.har"]).files
    assert files == ["a.sse", "b[1].sse", "b[1].sse", "-", "*.har"]
    with pytest.raises(SystemExit) as caught:
        parse_arguments(["convert", "--to", "openai", "*.sse"])
    assert caught.value.code == 2


@pytest.mark.parametrize(("platform", "code"), [("win32", 141), ("linux", 1)])
def test_on_windows_a_closed_pipe_is_an_invalid_argument(tmp_path, monkeypatch, platform, code):
    def fail(*arguments):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("dsse._cli.demo.run_demo", fail)
    with open(tmp_path / "output", "w") as output, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", output)
        patch.setattr(sys, "platform", platform)
        assert main(["demo"]) == code
