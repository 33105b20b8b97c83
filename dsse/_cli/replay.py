"""Serves captures over HTTP, so that a client can be tested with no account."""

from __future__ import annotations

import re
import socketserver
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from itertools import cycle
from typing import Any, NamedTuple

from dsse._cli.console import Console
from dsse._cli.files import Capture, Exit, for_each_file
from dsse._inputs import READ_BYTES
from dsse._saved.drafts import Desk
from dsse._saved.entries import entries_in
from dsse._saved.files import recognise, whole

_EVENT_END = re.compile(rb"\n\r?\n|\r\r")
_MEDIA_TYPES = {b"{": "application/json", b"<": "text/html"}


class _Response(NamedTuple):
    name: str
    body: bytes
    status: int = 200


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # there it would let two servers share the port
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, responses: list[_Response], arguments: Namespace, console: Console) -> None:
        super().__init__(("127.0.0.1", arguments.port), _Handler)
        self.arguments = arguments
        self._responses = cycle(responses)
        self._console = console
        self._lock = threading.Lock()

    def next_response(self, request: str) -> _Response:
        with self._lock:
            response = next(self._responses)
            self._console.warn(f"{request} -> {response.name}")
        return response

    def handle_error(self, request: Any, client_address: Any) -> None:
        error = sys.exc_info()[1]
        if not isinstance(error, ConnectionError):  # a client may leave whenever it likes
            self._console.warn(f"a request failed: {error}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_POST(self) -> None:
        self._discard_request_body()
        # Captures are private chats, and a web page could otherwise reach them by pointing its own name here.
        if self.headers.get("Host", "localhost").partition(":")[0].lower() not in ("127.0.0.1", "localhost"):
            self.send_error(403, "Use 127.0.0.1 or localhost as the host")
            return
        _, body, status = self.server.next_response(f"{self.command} {self.path.partition('?')[0]}")
        arguments = self.server.arguments
        self.send_response(status)
        media_type = "text/event-stream" if b"\ndata:" in body else _MEDIA_TYPES.get(body[:1], "text/event-stream")
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for index, chunk in enumerate(_chunks(body[: arguments.cut_after], arguments.chunk_bytes)):
            if index and arguments.delay:
                time.sleep(arguments.delay)
            self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        if arguments.cut_after is not None and arguments.cut_after < len(body):
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST

    def _discard_request_body(self) -> None:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            self._discard(int(self.headers.get("Content-Length", 0)))
            return
        while size := int(self.rfile.readline(READ_BYTES).partition(b";")[0], 16):
            self._discard(max(size, 0) + len(b"\r\n"))
        while self.rfile.readline(READ_BYTES).strip():  # trailers
            pass

    def _discard(self, size: int) -> None:
        while size > 0 and (read := self.rfile.read(min(size, READ_BYTES))):
            size -= len(read)

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _chunks(body: bytes, size: int | None) -> Iterator[bytes]:
    ends = range(size, len(body), size) if size else (end.end() for end in _EVENT_END.finditer(body))
    start = 0
    for end in ends:
        yield body[start:end]
        start = end
    if start < len(body):
        yield body[start:]


def _responses_in(capture: Capture) -> Iterator[_Response]:
    """A HAR's headers are not served."""
    file = recognise(capture, capture.size)
    data = whole(file, Desk())
    if file.kind != "har":
        yield _Response(capture.name, data)
        return
    for number, entry in enumerate(entries_in(data), 1):
        if isinstance(entry.body, bytes):
            yield _Response(f"{capture.name}, response {number}", entry.body, entry.http_status)
        else:
            capture.report(entry.body, f"response {number} is left out")


def run_replay(arguments: Namespace, console: Console) -> int:
    responses: list[_Response] = []
    code = for_each_file(arguments.files, console, lambda capture: responses.extend(_responses_in(capture)))
    if not responses:
        return code
    try:
        server = _Server(responses, arguments, console)
    except OSError as error:
        console.warn(f"cannot listen on port {arguments.port}: {error.strerror}; choose another with --port")
        return Exit.UNREADABLE
    with server:
        console.write(f"http://127.0.0.1:{server.server_address[1]}/\n")
        console.flush()
        server.serve_forever()
    return code
