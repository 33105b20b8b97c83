"""Finds where each HTTP response starts in a recording of several."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

from dsse._saved.lines import after_last_line_end


class Landmark(IntEnum):
    """What a response has at most once, in the order in which it comes."""

    NONE = 0
    STATUS_LINE = 1
    READY_NAME = 2
    READY = 3
    SNAPSHOT = 4
    JSON_BODY = 5  # in place of a stream


class Piece(NamedTuple):
    response: int  # which one it is a part of
    data: bytes


# Every line with a landmark holds one of these. Looking for them is many times faster than matching each line.
_CLUES = (b"ready", b'"response', b'code"', b"HTTP/")
_REST_OF_LINE = re.compile(rb"[^\r\n]*")
_LINE = re.compile(
    rb"""(?:\xef\xbb\xbf)?(?:
        (?P<STATUS_LINE> HTTP/[\d.]+\ [245]\d\d(?!\ [Cc]onnection) )  # not of a redirect, or of a proxy's tunnel
      | (?P<READY> (?:data:)?\ *\{[^{]*"response_message_id" )
      | (?P<SNAPSHOT> (?:data:)?\ *\{(?:\ *"[po]":\ *(?:""|null|"SET"),){0,2}\ *"v":\ *\{\ *"response":\ *\{ )
      | (?P<JSON_BODY> \{\ *"code":\ *(?:[1-9]|[^{]*\{\ *"biz_code":\ *[1-9]) )
    )""",
    re.VERBOSE,
)
# It need not start its line: the response before it may have been cut anywhere.
_READY_NAMES = (b"event: ready", b"event:ready")


def pieces_in(blocks: Iterable[bytes]) -> Iterator[Piece]:
    """Takes blocks of whole lines. A snapshot ends its piece, so that it can be looked at before what follows."""
    response, last, has_ready = 0, Landmark.NONE, False
    for block in blocks:
        sent = 0
        for landmark, start, end in _landmarks(block):
            if last == Landmark.NONE and block.find(b'"v":', sent, start) >= 0:  # a reply that lacks its start
                last = Landmark.SNAPSHOT
            if landmark == last == Landmark.SNAPSHOT and has_ready:  # DeepSeek may send the whole message again
                continue
            if landmark <= last or (landmark == Landmark.JSON_BODY and last > Landmark.STATUS_LINE):
                yield Piece(response, block[sent:start])
                response, sent, has_ready = response + 1, start, False
            last, has_ready = landmark, has_ready or landmark in (Landmark.READY_NAME, Landmark.READY)
            if landmark >= Landmark.SNAPSHOT:
                yield Piece(response, block[sent : end + 1])
                sent = end + 1
        if last == Landmark.NONE and b'"v":' in block:
            last = Landmark.SNAPSHOT
        yield Piece(response, block[sent:])


def _landmarks(block: bytes) -> Iterator[tuple[Landmark, int, int]]:
    """Yields each with its start, and the offset of its last byte."""
    for start, end in sorted({line for clue in _CLUES for line in _lines_with(clue, block)}):
        line = block[start:end].rstrip()
        ready = start + line.rfind(b"event:") if line.endswith(_READY_NAMES) else None
        if match := _LINE.match(line):
            yield Landmark[str(match.lastgroup)], start, end if ready is None else ready - 1
        if ready is not None:
            yield Landmark.READY_NAME, ready, end


def _lines_with(clue: bytes, block: bytes) -> Iterator[tuple[int, int]]:
    end = 0
    while (found := block.find(clue, end)) >= 0:
        start = after_last_line_end(block, end, found)
        end = next(_REST_OF_LINE.finditer(block, found)).end()
        yield start, end
