"""The options that commands pass on to the parser."""

from __future__ import annotations

import json
from argparse import ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

import dsse


def read_tools(name: str) -> dsse.Tools:
    try:
        given = json.loads(Path(name).read_bytes())  # unlike orjson, it takes a BOM and UTF-16
        return dsse.Tools(given["tools"] if isinstance(given, dict) and "tools" in given else given)
    except OSError as error:
        raise ArgumentTypeError(f"{name}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise ArgumentTypeError(f"{name} is no list of tools in JSON: {error}") from error


def parser_options(arguments: Namespace) -> dict[str, Any]:
    return {
        "tools": arguments.tools,
        "max_event_bytes": arguments.max_event_bytes,
        "max_stream_bytes": arguments.max_stream_bytes,
    }
