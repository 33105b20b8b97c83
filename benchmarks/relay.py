"""Puts the manual's proxy and a hand-written relay under load on loopback, and prints how each fares. Linux only.

This process plays both DeepSeek and the clients, and each relay runs in a process of its own. With `--rough`, clients
leave, and DeepSeek drops and pauses replies, at random. The hand-written relay neither resumes nor continues them.
"""

import argparse
import asyncio
import gc
import json
import random
import re
import resource
import socket
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import aiohttp
import orjson
import uvicorn
from fastapi.responses import StreamingResponse

from shapes import CONTENT, english

PAGE = Path(__file__).parent.parent / "docs/proxy.md"
RELAYS = {"ReplyResponse": "/v1/chat/completions", "by hand": "/by-hand"}
COLUMNS = "relay|wave|whole|left|cut short|first byte ms: median|worst|CPU µs/token|RSS MB|objects|tasks|sockets"


# The relay's process.


def serve(listener, upstream):
    code = re.search(r"(?s)```python\n(.*?)```", PAGE.read_text(encoding="utf-8"))[1]
    names = {}
    exec(code.replace("http://127.0.0.1:8765/", upstream), names)
    app = names["app"]

    @app.post(RELAYS["by hand"])
    async def by_hand(body: dict):
        return StreamingResponse(relay_by_hand(upstream, body, names["TIMEOUT"]), media_type="text/event-stream")

    @app.get("/state")
    async def state():
        """What is open is counted before the collector can close it."""
        seconds = time.process_time()
        held = {
            "rss": int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize() / 1e6,
            "tasks": len(asyncio.all_tasks()),
            "sockets": sum(path.is_socket() for path in Path("/proc/self/fd").iterdir()),
        }
        gc.collect()
        return held | {"objects": len(gc.get_objects()), "cpu before": seconds, "cpu after": time.process_time()}

    uvicorn.Server(uvicorn.Config(app, log_level="critical")).run([socket.socket(fileno=listener)])


async def relay_by_hand(upstream, body, timeout):
    """It takes every string for text, and checks nothing."""
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": int(time.time()), "model": "m"}
    request, rest = {"prompt": json.dumps(body)}, b""
    async with aiohttp.request("POST", upstream + "completion", json=request, timeout=timeout) as response:
        async for chunk in response.content.iter_any():
            *events, rest = (rest + chunk).split(b"\n\n")
            for event in events:
                frame = orjson.loads(event[6:]) if event.startswith(b"data: ") else {}
                if type(frame.get("v")) is str and frame.get("p") != "response/status":
                    choice = {"index": 0, "delta": {"content": frame["v"]}, "finish_reason": None}
                    yield b"data: " + orjson.dumps(head | {"choices": [choice]}) + b"\n\n"
    yield b"data: [DONE]\n\n"


@contextmanager
def relay_process(upstream):
    with socket.create_server(("127.0.0.1", 0), backlog=4096) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        command = [sys.executable, __file__, "--serve", str(listener.fileno()), upstream]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield listener.getsockname()[1]
            finally:
                process.kill()


# DeepSeek.


@dataclass
class Chat:
    tokens: list
    sent: int = 0
    first_token_at: float | None = None


def frame(payload, event=None):
    return (b"event: %s\n" % event if event else b"") + b"data: " + orjson.dumps(payload) + b"\n\n"


class Upstream:
    def __init__(self, options):
        self.options, self.rng, self.chats = options, random.Random(1), []

    def new_chat(self):
        self.chats.append(Chat([english(self.rng) for _ in range(self.options.tokens)]))
        return len(self.chats) - 1

    async def handle(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            head = await reader.readuntil(b"\r\n\r\n")
            request = json.loads(await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1])))
            number = json.loads(request["prompt"])["user"] if "prompt" in request else request["message_id"]
            await asyncio.sleep(self.rng.uniform(0, 0.5))
            writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n")
            async for chunk in self.round(number):
                writer.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
                await writer.drain()
        writer.close()

    async def round(self, number):
        """An empty chunk ends the response. Without it, the connection has dropped."""
        chat = self.chats[number]
        fragment = {"id": 1, "type": "RESPONSE", "content": "".join(chat.tokens[: chat.sent])}
        snapshot = {"response": {"message_id": number, "status": "WIP", "fragments": [fragment]}}
        yield frame({"response_message_id": number}, b"ready") + frame({"v": snapshot})
        patch, status = {"p": CONTENT, "o": "APPEND"}, "FINISHED"
        for token in chat.tokens[chat.sent :]:
            chat.first_token_at = chat.first_token_at or time.monotonic()
            chat.sent += 1
            yield frame(patch | {"v": token})
            patch = {}
            await asyncio.sleep(1 / self.options.rate)
            if self.options.rough and self.rng.random() < 1 / len(chat.tokens):
                if self.rng.random() < 0.7:
                    return
                status = "INCOMPLETE"
                break
        yield frame({"p": "response/status", "o": "SET", "v": status}) + frame({}, b"close")
        yield b""


# The clients.


async def fetch(port, method, path, body=b"", arrivals=None):
    """HTTP/1.0 gets the body with no chunks around it. `arrivals` gets the time of the first token."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    try:
        head = f"{method} {path} HTTP/1.0\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        received = b""
        while chunk := await reader.read(65536):
            received += chunk
            if arrivals == [] and b'"content"' in received:
                arrivals.append(time.monotonic())
        return received.partition(b"\r\n\r\n")[2]
    finally:
        writer.close()


async def converse(port, path, upstream):
    """Returns how it ended, and how long the first token took from DeepSeek to the client."""
    number, options, rng, arrivals = upstream.new_chat(), upstream.options, upstream.rng, []
    chat, request = upstream.chats[number], orjson.dumps({"user": number, "stream": True})
    patience = None
    if options.rough and rng.random() < 0.4:
        patience = rng.uniform(0, rng.choice([1, options.tokens / options.rate]))
    try:
        body = await asyncio.wait_for(fetch(port, "POST", path, request, arrivals), patience)
        text = "".join(map(orjson.loads, re.findall(rb'"content":("[^"]*")', body)))
        ending = "whole" if text == "".join(chat.tokens) and body.endswith(b"[DONE]\n\n") else "cut short"
    except asyncio.TimeoutError:
        ending = "left"
    return ending, [arrival - chat.first_token_at for arrival in arrivals]


async def wave(port, path, upstream):
    """Returns the cells of a row. Tasks and sockets are those that are left over."""
    before, first = json.loads(await fetch(port, "GET", "/state")), len(upstream.chats)
    results = await asyncio.gather(*(converse(port, path, upstream) for _ in range(upstream.options.streams)))
    await asyncio.sleep(1)
    after = json.loads(await fetch(port, "GET", "/state"))
    endings = [ending for ending, _ in results]
    delays = [1000 * delay for _, delays in results for delay in delays]
    tokens = sum(chat.sent for chat in upstream.chats[first:])
    return [
        *map(endings.count, ("whole", "left", "cut short")),
        round(statistics.median(delays)),
        round(max(delays)),
        round(1e6 * (after["cpu before"] - before["cpu after"]) / tokens),
        round(after["rss"], 1),
        after["objects"],
        *(after[name] - before[name] for name in ("tasks", "sockets")),
    ]


def print_row(cells):
    widths = [max(map(len, RELAYS)), *(max(len(title), 6) for title in COLUMNS.split("|")[1:])]
    print("  ".join(f"{cell:>{width}}" for cell, width in zip(cells, widths, strict=True)), flush=True)


async def compare(options):
    """The relays take turns, so that noise hits them alike."""
    print(f"\n{options.streams} streams at once, of {options.tokens} tokens, at {options.rate:g} a second")
    print_row(COLUMNS.split("|"))
    upstream = Upstream(options)
    async with await asyncio.start_server(upstream.handle, "127.0.0.1", 0, backlog=4096) as server:
        with ExitStack() as stack:
            url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
            ports = {name: stack.enter_context(relay_process(url)) for name in RELAYS}
            for number in range(1, options.waves + 1):
                for name, path in RELAYS.items():
                    print_row([name, number, *await wave(ports[name], path, upstream)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=400, help="at once")
    parser.add_argument("--tokens", type=int, default=100, help="in a reply")
    parser.add_argument("--rate", type=float, default=20, help="tokens a second in each stream")
    parser.add_argument("--waves", type=int, default=3, help="how often all the streams are run")
    parser.add_argument("--rough", action="store_true", help="with leaving clients, drops and pauses")
    parser.add_argument("--serve", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    if options.serve:
        serve(int(options.serve[0]), options.serve[1])
    else:
        asyncio.run(compare(options))


if __name__ == "__main__":
    main()
