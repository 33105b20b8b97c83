"""A reply, with what a saved file says about it."""

from __future__ import annotations

from dataclasses import dataclass

from dsse._reply.reply import Reply


@dataclass(frozen=True, slots=True)
class Turn:
    """One reply in a saved file. `prompt` and `conversation`, the chat's id, are None if the file does not hold them.

    `superseded` is true if the user regenerated the reply or edited a prompt, and the chat went on without it.
    """

    __module__ = "dsse"
    reply: Reply
    prompt: str | None = None
    conversation: str | None = None
    superseded: bool = False
