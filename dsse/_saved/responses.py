"""Finds where each HTTP response starts in a recording of several."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple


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


# A block with none of these has no such line, and looking for them is faster than matching its lines.
_CLUES = (b'"response', b'"code"', b"HTTP/")
_LINE = re.compile(
    rb"""\n(?:\xef\xbb\xbf)?(?:
        (?P<STATUS_LINE> HTTP/[\d.]+\ [245]\d\d(?!\ [Cc]onnection) )  # not of a redirect, or of a proxy's tunnel
      | (?:data:)?\ *\{(?:
            (?P<SNAPSHOT> (?:\ *"[po]":\ *(?:""|null|"SET"),){0,2}\ *"v":\ *\{\ *"response":\ *\{ )
          | (?P<READY> (?!"[vp]")[^{\n]*"response_message_id" )
        )
      | (?P<JSON_BODY> \{\ *"code":\ *(?:[1-9]|[^{\n]*\{\ *"biz_code":\ *[1-9]) )
    )[^\n]*""",
    re.VERBOSE,
)
# It need not start its line: the response before it may have been cut anywhere.
_READY_NAME = re.compile(rb"event: ?ready[ \t]*(?![^\r\n])")


def pieces_in(blocks: Iterable[bytes]) -> Iterator[Piece]:
    """Takes blocks of whole lines. A snapshot ends its piece, so that it can be looked at before what follows."""
    response, last, has_ready = 0, Landmark.NONE, False
    for block in blocks:
        sent = 0
        for start, end, landmark in _landmarks(block):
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


def _landmarks(block: bytes) -> list[tuple[int, int, Landmark]]:
    """Returns each with its start, and the offset of its last byte."""
    found = []
    if b"ready" in block:
        found = [(ready.start(), ready.end(), Landmark.READY_NAME) for ready in _READY_NAME.finditer(block)]
    if any(clue in block for clue in _CLUES):
        glued = {end: start - 1 for start, end, _ in found}
        for line in _LINE.finditer(b"\n" + block.replace(b"\r", b"\n")):
            start, end = line.start(), line.end() - 1
            found.append((start, glued.get(end, end), Landmark[str(line.lastgroup)]))
    return sorted(found)
