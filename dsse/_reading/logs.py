"""What goes to the `dsse` logger."""

from __future__ import annotations

from typing import Literal

from dsse._state.changes import Unknown


def log(level: Literal["debug", "warning"], message: str, *arguments: object) -> None:
    import logging  # noqa: PLC0415 (a healthy stream logs nothing, and this takes longer to import than all of dsse)

    getattr(logging.getLogger("dsse"), level)(message, *arguments)


def log_unknown(unknown: Unknown) -> None:
    if unknown.what == "fragment":
        log("warning", "unknown fragment type %.80r: its content is not part of the answer", unknown.name)
    else:
        log("debug", "unknown %s %.200r", unknown.what, unknown.name)
