import gzip

import pytest

import dsse
import wire
from wire import WHOLE

PAYLOADS = [event.data for event in dsse.events(WHOLE)]


@pytest.mark.parametrize(
    ("source", "advice"),
    [
        (b"", "an empty body"),
        (b" \n\n", "an empty body"),
        (WHOLE.splitlines(), "lines=True"),
        (WHOLE.splitlines()[3:], "lines=True"),
        ([wire.snapshot(wire.answer("x" * 9000)).strip(), wire.FINISHED.strip()], "lines=True"),
        ([b": ping", *wire.RATE_LIMITED.splitlines()], "lines=True"),
        ([b"HTTP/2 200", b"server: x", b"", *WHOLE.splitlines()], "lines=True"),
        (WHOLE.replace(b"data: ", "data:\xa0".encode()), "no-break spaces"),
        (wire.START + b"\x1b[32m" + wire.REST, "colour codes"),
        (str(WHOLE), "repr of bytes"),
        ("抓包 2025-01-01T10:00", "pathlib.Path"),
        (PAYLOADS, "feed_event"),
        ("capture.sse", "pathlib.Path"),
        ("my captures/茶 1.txt", "pathlib.Path"),
        ("C:\\captures\\one", "pathlib.Path"),
        ("https://chat.example/api", "sends no requests"),
        (WHOLE.decode().encode("utf-16"), "UTF-16"),
        (WHOLE.decode().encode("utf-16-be"), "UTF-16"),
        (WHOLE.decode().encode("gb18030"), "not UTF-8"),
        (gzip.compress(WHOLE, mtime=0), "decompress"),
        (b"\n<html>\n<script>\n{\n</script>", "HTML page"),
        (b'data: {"choices":[]}\n\n', "openai SDK"),
        (wire.ready() + b'data: {"choices":[]}\n\n' + wire.CLOSE, "openai SDK"),
        (b'{"code":0,"data":null}', 'starts with \'{"code":0'),
    ],
    ids=lambda value: value if value == "lines=True" else "",
)
def test_a_usual_slip_is_named(source, advice):
    with pytest.raises(dsse.BrokenStreamError) as raised:
        dsse.parse(source)
    assert advice in str(raised.value)


def test_a_whole_line_given_to_feed_event_is_named():
    parser = dsse.Parser()
    parser.feed_event(PAYLOADS[0])
    parser.feed_event('data: {"v":"a"}')
    assert "feed_line" in str(parser.reply.error)


def test_a_lost_frame_is_found_by_its_line():
    body = wire.START + b'data: {"v":"x\n\n'
    for ending in (b"\n", b"\r\n"):
        error = dsse.parse(body.replace(b"\n", ending), check=False).error
        assert f"line {len(wire.START.splitlines()) + 2}:" in str(error)


@pytest.mark.parametrize(
    ("body", "reason", "message"),
    [
        (wire.RATE_LIMITED, "rate_limit_reached", "busy"),
        (b'{"code":0,"data":{"biz_code":5,"biz_msg":"muted"}}', "5", "muted"),
        (b'data: {"error":{"code":"quota","message":"none left"}}\n\n', "quota", "none left"),
        (b'{\n"data": {\n"biz_code": 5\n}\n}', "5", ""),
        (b'{"error":"no"}', "error", "no"),
        (b"HTTP/2 429\r\nserver: x\r\n\r\n<html>slow down</html>", "http_429", "<html>slow down</html>"),
        (b'HTTP/1.1 401 No\r\n\r\n{\n "code": 40003,\n "msg": "bad token"\n}\n', "40003", "bad token"),
    ],
)
def test_an_upstream_error_has_its_reason_and_message(body, reason, message):
    with pytest.raises(dsse.UpstreamError) as raised:
        dsse.parse(body)
    assert (raised.value.reason, raised.value.message) == (reason, message)


@pytest.mark.parametrize("body", [b"eve", b"event: ready\n", b'data: {"v', b": \n\n"])
def test_a_round_that_is_cut_before_its_first_frame_can_be_resumed(body):
    parser = dsse.Parser()
    for source in (wire.START, body):
        list(parser.stream(source, check=False))
    assert (parser.reply.outcome, parser.reply.can_continue) == ("truncated", True)
