"""Writes conversations as Markdown, for people to read."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator

import dsse
from dsse._cli.console import Console
from dsse._cli.files import Capture, for_each_file
from dsse._cli.markup import as_text, contained, quoted
from dsse._cli.turns import Picked, pick_turns
from dsse._reply.reply import record_of
from dsse._saved.files import recognise
from dsse._text.arguments import as_json
from dsse._text.links import destination
from dsse._text.visible import visible_thoughts

_UNTITLED = "DeepSeek chat"


def run_markdown(arguments: Namespace, console: Console) -> int:
    gap = ""

    def write(block: str) -> None:
        nonlocal gap
        console.write(f"{gap}{block}\n")
        gap = "\n"

    def write_file(capture: Capture) -> None:
        turns = pick_turns(recognise(capture, capture.size), arguments)
        if turns[0].draft.is_stand_in:
            turns[0].check(capture)
            return
        for chat in _chats(turns):
            write(f"# {as_text(_title(chat))}")
            for turn in chat:
                if arguments.superseded or arguments.turn or not turn.draft.superseded:
                    for block in _blocks(turn, with_thinking=arguments.thinking):
                        write(block)
                    turn.check(capture)

    return for_each_file(arguments.files, console, write_file)


def _chats(turns: list[Picked]) -> Iterator[list[Picked]]:
    """A HAR may switch between chats, and may get a chat's history after its newest reply."""
    chats: dict[str | None, list[Picked]] = {}
    for turn in turns:
        chats.setdefault(turn.draft.conversation, []).append(turn)
    for conversation, chat in chats.items():
        if conversation is not None and all(type(turn.draft.reply.message_id) is int for turn in chat):
            chat.sort(key=lambda turn: turn.draft.reply.message_id or 0)
        yield from [chat] if conversation is not None else _split_at_titles(chat)


def _split_at_titles(turns: list[Picked]) -> list[list[Picked]]:
    """A recording has no chat ids, but DeepSeek sends a title with each chat's first reply."""
    chats: list[list[Picked]] = []
    title = None
    for turn in turns:
        if not chats or turn.draft.reply.title not in (None, title):
            chats.append([])
            title = turn.draft.reply.title
        chats[-1].append(turn)
    return chats


def _title(chat: list[Picked]) -> str:
    titles = (turn.draft.reply.title for turn in reversed(chat))
    return next((title for title in titles if title and not title.isspace()), _UNTITLED)


def _blocks(turn: Picked, *, with_thinking: bool) -> Iterator[str]:
    draft, reply = turn.draft, turn.draft.reply
    remark = " (superseded)" * draft.superseded
    if draft.prompt:
        yield f"## You{remark}"
        yield quoted(contained(draft.prompt))
    yield f"## DeepSeek{remark}"
    if with_thinking and (thinking := contained("\n\n".join(visible_thoughts(record_of(reply).shown.index)))):
        yield quoted(f"**Reasoning**\n\n{thinking}")
    if answer := contained(reply.render("link")):
        yield answer
    for call in reply.tool_calls:
        yield f"**Tool call:** {as_text(call.name)} {as_text(as_json(call.arguments))}"
    if note := _note(reply):
        yield f"**Note:** {as_text(note)}"
    for tip in reply.tips:
        yield f"**Tip:** {as_text(tip)}"
    if sources := _sources(reply):
        yield "### Sources"
        yield "\n".join([f"{number}. {_link(source)}" for number, source in enumerate(sources, 1)])


def _note(reply: dsse.Reply) -> str | None:
    error = reply.error
    if reply.outcome == "filtered":
        return "The content filter replaced this reply."
    if isinstance(error, dsse.IncompleteError):
        return "This reply was cut off."
    if isinstance(error, dsse.UpstreamError):
        return f"This reply failed: {error}."
    return None if error is None else f"This reply could not be read in full: {error}."


def _sources(reply: dsse.Reply) -> list[dsse.Source]:
    """Those that the answer links come first, so that they have the same numbers there and here."""
    pages = {source.url: source for source in reply.sources}
    cited = dict.fromkeys(each.sources[0].url for each in reply.citations if len(each.sources) == 1)
    linked = {url: pages[url] for url in cited if url in pages and destination(url)}
    return list((linked | pages).values())


def _link(source: dsse.Source) -> str:
    title, address = as_text(source.title), destination(source.url)
    if address is None:
        return f"{title} ({as_text(source.url)})".lstrip()
    site = as_text(source.site_name)
    return f"[{title or as_text(source.url)}]({address})" + (f", {site}" if site else "")
