"""The manual's proxy, as it stands on the page, between the real SDKs and a server on loopback."""

import json
import re
import socket
import threading
from functools import partial
from pathlib import Path

import pytest

import dsse
import replies
import wire
from replies import PAUSED, TOOLS, error_body, refused
from server import GATE, HOLD, PATIENCE
from wire import START, TEXT, THINKING, WHOLE

pytest.importorskip("aiohttp")
pytest.importorskip("anthropic")
pytest.importorskip("fastapi")
pytest.importorskip("openai")
httpx = pytest.importorskip("httpx")
uvicorn = pytest.importorskip("uvicorn")

import sdks  # noqa: E402 (it needs the SDKs)
from sdks import ENDINGS, Result  # noqa: E402

PAGE = Path(__file__).parent.parent / "docs/proxy.md"
PATHS = {dsse.openai: "v1/chat/completions", dsse.responses: "v1/responses", dsse.anthropic: "v1/messages"}
APIS = pytest.mark.parametrize("api", PATHS, ids=lambda api: api.__name__)
READERS = pytest.mark.parametrize("read", sdks.STREAM_READERS + sdks.WHOLE_READERS)
STREAMED_OR_NOT = pytest.mark.parametrize("stream", [True, False], ids=["streamed", "whole"])


@pytest.fixture(scope="module")
def app():
    """The names that the page's code defines, and the address where it runs as `url`."""
    if not PAGE.exists():
        pytest.skip("needs the manual")
    names = {}
    exec(re.search(r"(?s)```python\n(.*?)```", PAGE.read_text(encoding="utf-8"))[1], names)
    running = uvicorn.Server(uvicorn.Config(names["app"], log_config=None, timeout_keep_alive=3600))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        names["url"] = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=running.run, args=([listener],), daemon=True)
        thread.start()
        yield names
        running.should_exit = True
        thread.join(PATIENCE)


@pytest.fixture
def url(app, server, caplog):
    app["UPSTREAM"] = server.url
    yield app["url"]
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelname == "ERROR"] == []


def post(url, api, **body):
    return httpx.post(url + PATHS[api], json=body, verify=False, timeout=2 * PATIENCE)


def streaming(url, api, **body):
    return httpx.stream("POST", url + PATHS[api], json=body | {"stream": True}, verify=False, timeout=2 * PATIENCE)


def serve_the_split_call(server, *gate):
    """At a drop that it can see, aiohttp discards what was not read. So only a test that can wait gets such a one."""
    dropped, *others = replies.SPLIT_CALL
    server.answer(dropped, *gate, drop=True, framing="chunked" if gate else "close")
    for body in others:
        server.answer(body)


@READERS
def test_a_reply(url, server, read):
    server.answer(WHOLE)
    assert read(url) == Result(TEXT, THINKING, ENDINGS[sdks.api_of(read)]["finished"], None, [])
    assert "tea?" in json.loads(server.requests[0][1])["prompt"]


@READERS
def test_a_call_that_is_split_over_a_drop_and_a_pause(url, server, read):
    api = sdks.api_of(read)
    serve_the_split_call(server)
    result = read(url, tools=TOOLS[api])
    assert result[:4] == ("On it.", "Hm.", ENDINGS[api]["tools"], None)
    assert [call[1:] for call in result.calls] == [("boil", {"degrees": 80})]
    assert server.paths == ["completion", "resume_stream", "continue"]
    assert [json.loads(body) for _, body in server.requests[1:]] == [{"message_id": 8}] * 2


@APIS
def test_every_event_and_the_body_pass_the_sdks_validation(url, server, api):
    serve_the_split_call(server, GATE)
    with streaming(url, api, tools=TOOLS[api]) as response:
        server.gate.set()
        assert b"boil" in response.read()
    assert response.headers["content-type"].startswith("text/event-stream")
    sdks.validate_stream(api, response)
    serve_the_split_call(server)
    sdks.validate_body(api, post(url, api, tools=TOOLS[api]).json())


@pytest.mark.parametrize("read", [sdks.openai_raw, sdks.responses_raw, sdks.anthropic_raw, *sdks.WHOLE_READERS])
@pytest.mark.parametrize(
    ("body", "upstream_status", "status", "requests"),
    [
        pytest.param(wire.RATE_LIMITED, 200, 429, 3, id="rate_limit"),
        pytest.param(b"", 429, 429, 3, id="http_429"),
        pytest.param(refused("context_length_exceeded"), 200, 400, 1, id="too_long"),
        pytest.param(error_body(40003, "bad token: secret"), 200, 503, 1, id="auth"),
        pytest.param(b'{"code":0,"data":{"biz_code":5}}', 200, 503, 1, id="muted"),
        pytest.param(b"", 202, 503, 1, id="blocked"),
        pytest.param(replies.saying("<｜DSML｜tool_calls>\nwhat"), 200, 502, 3, id="tool_call"),
        pytest.param(refused("backend_err"), 200, 502, 3, id="other"),
        pytest.param(b"<html>", 200, 502, 3, id="broken"),
    ],
)
def test_each_kind_of_error_and_the_requests_it_causes(url, server, read, body, upstream_status, status, requests):
    api = sdks.api_of(read)
    for _ in range(4):
        server.answer(body, status=upstream_status)
    with pytest.raises(sdks.ERRORS) as raised:
        read(url, tools=TOOLS[api])
    response = raised.value.response
    assert (response.status_code, server.paths) == (status, ["completion"] * requests)
    assert "secret" not in sdks.validate_error(api, response.json()).message


@pytest.mark.parametrize("read", sdks.STREAM_READERS)
def test_a_failure_after_some_text_raises_and_is_not_asked_for_again(url, server, read):
    server.answer(START + PAUSED)
    server.answer(wire.RATE_LIMITED)
    with pytest.raises(sdks.ERRORS, match="rate_limit_reached"):
        read(url)
    assert server.paths == ["completion", "continue"]


@APIS
@STREAMED_OR_NOT
def test_the_upstreams_token_stays_out_of_an_error(app, url, api, stream, caplog):
    app["UPSTREAM"] = "/secret/"  # no URL, which aiohttp's complaint quotes
    response = post(url, api, stream=stream)
    assert (response.status_code, "secret" in response.text, "secret" in caplog.text) == (502, False, True)


@APIS
def test_a_bad_request_does_not_reach_the_upstream(url, server, api):
    response = post(url, api, stream=True, tools=[{"type": "function"}])
    assert (response.status_code, sdks.validate_error(api, response.json()).type) == (400, "invalid_request_error")
    assert (httpx.post(url + "v1/embeddings", json={}, verify=False).status_code, server.paths) == (404, [])


@APIS
@pytest.mark.parametrize("stage", ["head", "reasoning"])
def test_keep_alives_flow_while_the_upstream_is_silent(app, url, server, api, stage, monkeypatch):
    monkeypatch.setitem(app, "ReplyResponse", partial(app["ReplyResponse"], keepalive=0.01, thinking="omit"))
    thought, rest = WHOLE.split(wire.tokens("m", "."))
    server.answer(thought, GATE, rest, before_head=GATE if stage == "head" else None)
    output = b""
    with streaming(url, api) as response:
        for chunk in response.iter_bytes():
            output += chunk
            if len(re.findall(rb": ping\n|event: response.in_progress", output)) >= 3:
                server.gate.set()
    sdks.validate_stream(api, output)
    assert (server.gave_up, "🍵".encode() in output) == (False, True)


@STREAMED_OR_NOT
@pytest.mark.parametrize(
    ("earlier", "pieces"),
    [([], None), ([], []), ([], [wire.ready()]), ([], [START]), ([START + PAUSED], None), ([START], [START])],
    ids=["before the head", "before the body", "before the text", "in the text", "between rounds", "in a later round"],
)
def test_a_client_that_leaves_frees_the_upstream(url, server, stream, earlier, pieces):
    for body in earlier:
        server.answer(body)
    server.answer(*pieces or (), HOLD, before_head=HOLD if pieces is None else None)
    body = json.dumps({"stream": stream}).encode()
    head = b"POST /v1/responses HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
    with socket.create_connection(("127.0.0.1", httpx.URL(url).port)) as client:
        client.sendall(head % len(body) + body)
        assert server.holding.wait(PATIENCE)
    assert server.hung_up.wait(PATIENCE)
    assert len(server.paths) == len(earlier) + 1


@READERS
def test_the_answer_does_not_wait_for_the_upstream_to_end(url, server, read):
    server.answer(WHOLE, HOLD)
    assert (read(url).text, server.hung_up.wait(PATIENCE)) == (TEXT, True)
