"""Makes each allocation of a parse fail in turn. test_misuse.py runs it in a process of its own.

orjson crashes when it cannot allocate an object, so the standard library decodes here, and what is tested is dsse.
"""

import _testcapi
import json
from contextlib import suppress

import orjson

orjson.loads, orjson.JSONDecodeError = json.loads, json.JSONDecodeError

import dsse  # noqa: E402 (it binds orjson.loads as it is imported)
import wire  # noqa: E402

BODY = wire.START + wire.bare("x" * 300, "🍵" * 200, *"abc") + wire.REST
CHUNKS = [BODY[len(BODY) * n // 4 : len(BODY) * (n + 1) // 4] for n in range(4)]


def fails(allocation, call, *arguments):
    try:
        _testcapi.set_nomemory(allocation, allocation + 1)
        try:
            call(*arguments)
        finally:
            _testcapi.remove_mem_hooks()
    except (MemoryError, SystemError):  # CPython raises the second in some of its own failing paths
        return True
    return False


def main():
    text, failures = dsse.parse(BODY).text, 0
    for victim in CHUNKS:
        for allocation in range(250):
            parser, event_parser = dsse.Parser(markers="link"), dsse.EventParser()
            for chunk in CHUNKS:
                if chunk is victim:
                    failures += fails(allocation, parser.feed, chunk) + fails(allocation, event_parser.feed, chunk)
                else:
                    parser.feed(chunk)
                    with suppress(dsse.BrokenStreamError):
                        event_parser.feed(chunk)
            parser.end(check=False)
            assert parser.reply.outcome != "finished" or parser.reply.text == text
    for allocation in range(400):
        failures += fails(allocation, list, dsse.stream(CHUNKS))
        failures += fails(allocation, dsse.parse(wire.DEMO).to_dict) + fails(allocation, repr, dsse.Delta("text", "ab"))
    print(failures)


if __name__ == "__main__":
    main()
