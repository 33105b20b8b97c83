"""Tells what kind of file a source holds, and hands it to that kind's reader."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any, NamedTuple

from dsse._errors import BrokenStreamError
from dsse._inputs import open_sync
from dsse._reading.diagnoses import SAVED_FILES, START_BYTES, SavedKind, saved_kind
from dsse._saved.drafts import Desk, Draft
from dsse._saved.recording import follow, status_line
from dsse._saved.rows import as_stream

# What starts a line of a stream, and no line of any other kind of file but a mitmproxy dump.
_STREAM_LINE = re.compile(rb'(?:\A|[\r\n])(?:\xef\xbb\xbf)?(?:data:|event:|[ \t]{0,8}\{\s{0,16}"[vpo]")')
_LONGEST_STREAM_SIGN = 32


class File(NamedTuple):
    kind: SavedKind | None  # None for a recording, and for whatever only the parser can name
    chunks: Iterator[bytes]
    size: int = 0  # if it is known before reading


@contextmanager
def opened(source: Any) -> Iterator[File]:
    intake = open_sync(source, lines=False)
    chunks: Any = intake.chunks
    try:
        kind, rest, _ = recognise(map(_as_bytes, chunks))
        yield File(kind, rest if kind else chain([status_line(intake.http_status)], rest), _size_of(source))
    finally:
        if intake.must_close:
            chunks.close()


def _size_of(source: object) -> int:
    if isinstance(source, os.PathLike):
        return os.stat(source).st_size
    return len(source) if isinstance(source, (bytes, bytearray, str)) else 0


def recognise(chunks: Iterable[bytes], size: int = 0) -> File:
    """Reads no further than a stream's first line, so that a live one is not held up."""
    chunks, start, line = iter(chunks), bytearray(), None
    for chunk in chunks:
        searched = max(len(start) - _LONGEST_STREAM_SIGN, 0)
        start += chunk
        if (line := _STREAM_LINE.search(start, searched, START_BYTES)) or len(start) >= START_BYTES:
            break
    before = start[: line.start() if line else START_BYTES]
    kind = saved_kind(bytes(before)) if before else None
    return File(kind if line is None or kind == "mitmproxy" else None, chain([bytes(start)], chunks), size)


def drafts_in(file: File, desk: Desk) -> list[Draft]:
    """There is at least one, which may stand in for a file that holds no reply."""
    try:
        desk.check_size(file.size)
        if file.kind == "har" or file.kind == "history":
            drafts = _drafts_in_document(file, desk)
        elif file.kind is None or file.kind == "rows":
            drafts = _drafts_in_recording(file, desk)
        else:
            raise BrokenStreamError(f"expected a stream or a saved chat, got {SAVED_FILES[file.kind]}")
    except BrokenStreamError as error:
        return [desk.stand_in(desk.overrun or error)]
    return drafts if desk.overrun is None else [*drafts, desk.stand_in(desk.overrun)]


def whole(file: File, desk: Desk) -> bytes:
    desk.check_size(file.size)
    data = b"".join(desk.measured(file.chunks))
    if desk.overrun is not None:
        raise desk.overrun
    return data


def _drafts_in_document(file: File, desk: Desk) -> list[Draft]:
    from dsse._saved import har, history  # noqa: PLC0415 (to print a stream should not wait for json and base64)

    read = har.read if file.kind == "har" else history.read
    return read(whole(file, desk), desk)


def _drafts_in_recording(file: File, desk: Desk) -> list[Draft]:
    chunks = desk.measured(file.chunks)
    if file.kind == "rows":
        chunks = as_stream(chunks, desk.max_event_bytes)
    drafts = list(dict.fromkeys(draft for draft, _ in follow(chunks, desk)))
    reply = drafts[0].reply
    if len(drafts) == 1 and reply.outcome == "broken" and reply.message_id is None and not drafts[0].has_message:
        drafts[0].mark_as_stand_in()
    return drafts


def _as_bytes(chunk: Any) -> bytes:
    if type(chunk) is bytes:
        return chunk
    # A lone surrogate becomes bad UTF-8, and is reported as that.
    return chunk.encode(errors="surrogatepass") if isinstance(chunk, str) else memoryview(chunk).tobytes()
