"""A real HTTP server on loopback that can hold back, compress and drop its responses."""

import select
import socket
import socketserver
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler

PATIENCE = 10  # seconds; only a failing test waits this long
GATE = object()  # as a piece: wait here until the test opens the gate
PAUSE = object()  # as a piece: let the client read what came before on its own
HOLD = object()  # as a piece: send no more, and wait for the client to hang up


@dataclass
class Script:
    pieces: tuple
    status: int = 200
    framing: str = "chunked"  # or "one chunk" for all the pieces, "close" or "length"
    gzip: bool = False
    is_corrupt: bool = False  # it says gzip, but is not
    drop: bool = False
    content_type: str = "text/event-stream"
    keep_alive: bool = False
    before_head: object = None  # GATE or HOLD

    @property
    def is_chunked(self):
        return self.framing in ("chunked", "one chunk")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        self.server.requests.append((self.path, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        script = self.server.scripts.pop(0)
        self.wait_at(script.before_head)
        pieces = compress(script.pieces) if script.gzip else script.pieces
        self.send_response(script.status)
        self.send_header("Content-Type", script.content_type)
        self.send_header("Connection", "keep-alive" if script.keep_alive else "close")
        if script.gzip or script.is_corrupt:
            self.send_header("Content-Encoding", "gzip")
        length = sum(len(piece) for piece in pieces if isinstance(piece, bytes)) + (1 if script.drop else 0)
        if script.is_chunked:
            self.send_header("Transfer-Encoding", "chunked")
        elif script.framing == "length":
            self.send_header("Content-Length", length)
        self.end_headers()
        if script.framing == "one chunk":
            self.wfile.write(b"%x\r\n" % length)
        self.send_body(pieces, script)

    do_GET = do_POST

    def wait_at(self, piece):
        if piece is GATE:
            self.server.gave_up |= not self.server.gate.wait(PATIENCE)
        elif piece is PAUSE:
            time.sleep(0.02)
        elif piece is HOLD:
            self.server.holding.set()
            if select.select([self.connection], [], [], PATIENCE)[0]:
                self.server.hung_up.set()
            raise ConnectionAbortedError

    def send_body(self, pieces, script):
        for piece in pieces:
            if piece in (GATE, PAUSE, HOLD):
                self.wait_at(piece)
            elif piece:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece) if script.framing == "chunked" else piece)
        if script.drop:
            self.connection.shutdown(socket.SHUT_WR)
        elif script.is_chunked:
            self.wfile.write(b"0\r\n\r\n" if script.framing == "chunked" else b"\r\n0\r\n\r\n")

    def log_message(self, *args):
        pass


def compress(pieces):
    packer = zlib.compressobj(wbits=31)
    packed = [
        packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) if isinstance(piece, bytes) else piece
        for piece in pieces
    ]
    return [*packed, packer.flush()]


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        self.scripts = []
        self.requests = []  # the path and the body of each
        self.gate, self.holding, self.hung_up = threading.Event(), threading.Event(), threading.Event()
        self.gave_up = False  # the client had not reacted to what came before the gate
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def answer(self, *pieces, **options):
        self.scripts.append(Script(pieces, **options))
        return self.url

    @property
    def paths(self):
        return [path.lstrip("/") for path, _ in self.requests]

    def __exit__(self, *exc_info):
        self.gate.set()
        self.shutdown()
        self.server_close()
