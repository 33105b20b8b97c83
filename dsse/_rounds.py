"""A source that asks for round after round, until the reply is whole."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, ExitStack
from inspect import isawaitable, iscoroutine
from os import PathLike
from typing import Any

from dsse._inputs import Intake, open_async, open_sync
from dsse._reply.reply import Reply

_MOST_IDLE_ROUNDS = 2


class Rounds:
    """A source for `parse`, `stream`, their async twins and the encoders, which continues and resumes a reply.

    `ask(reply)` returns the next response: first for the empty reply, then while `reply.can_continue`, at most `limit`
    times in all. dsse enters or awaits what it returns, and exits or closes that when the round is over.
    """

    __module__ = "dsse"

    def __init__(self, ask: Callable[[Reply], Any], *, limit: int = 20) -> None:
        if not callable(ask):
            raise TypeError(f"ask must be a function that takes the reply and returns a response, not {ask!r:.80}")
        if not isinstance(limit, int):
            raise TypeError(f"limit must be an int, not {type(limit).__name__}")
        if limit < 1:
            raise ValueError(f"limit must be positive, not {limit}")
        self.ask = ask
        self.limit = limit


def _turns(rounds: Rounds, reply: Reply) -> Iterator[None]:
    """Yields before each round that is worth asking for."""
    idle, size = 0, len(reply.text) + len(reply.thinking)
    for _ in range(rounds.limit):
        yield
        if not reply.can_continue:
            return
        earlier, size = size, len(reply.text) + len(reply.thinking)
        idle = 0 if size > earlier else idle + 1
        if idle == _MOST_IDLE_ROUNDS:
            return


def sync_intakes(rounds: Rounds, reply: Reply, *, lines: bool) -> Iterator[Intake]:
    for _ in _turns(rounds, reply):
        with ExitStack() as stack:
            yield open_sync(_enter(rounds.ask(reply), stack), lines=lines)


async def async_intakes(rounds: Rounds, reply: Reply, *, lines: bool) -> AsyncIterator[Intake]:
    for _ in _turns(rounds, reply):
        async with AsyncExitStack() as stack:
            yield open_async(await aenter(rounds.ask(reply), stack), lines=lines)


def _enter(asked: Any, stack: ExitStack | AsyncExitStack) -> Any:
    if hasattr(asked, "__enter__") and not isinstance(asked, PathLike):
        return stack.enter_context(asked)
    if iscoroutine(asked):
        asked.close()  # it was never started, which Python would warn of
    if isawaitable(asked) or hasattr(asked, "__aenter__"):
        raise TypeError(f"ask returned an async {type(asked).__name__}: use aparse, astream or an encoder's astream")
    if hasattr(asked, "close"):
        stack.callback(asked.close)
    return asked


async def aenter(asked: Any, stack: AsyncExitStack) -> Any:
    while not hasattr(asked, "__aenter__") and isawaitable(asked):
        asked = await asked
    if hasattr(asked, "__aenter__"):
        return await stack.enter_async_context(asked)
    if hasattr(asked, "__enter__") and not hasattr(asked, "aclose"):
        return _enter(asked, stack)
    stack.push_async_callback(aclose, asked)
    return asked


async def aclose(response: Any) -> None:
    close = getattr(response, "aclose", None) or getattr(response, "close", None)
    if close is not None and isawaitable(closing := close()):
        await closing
