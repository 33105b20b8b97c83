"""A reply's pages and citation markers, as users see them."""

from dataclasses import dataclass
from typing import Any

from dsse._names import ANSWER
from dsse._state.fragments import Index
from dsse._state.pages import Library
from dsse._state.tree import string_in
from dsse._text.markers import Resolver
from dsse._text.tools import Tools, answer_sieve


@dataclass(frozen=True, slots=True)
class Source:
    """A web page that DeepSeek found or opened. `published_at` is a Unix time; missing strings are ""."""

    __module__ = "dsse"
    url: str
    title: str = ""
    snippet: str = ""
    site_name: str = ""
    published_at: float | None = None


@dataclass(frozen=True, slots=True)
class Citation:
    """A marker in the answer: `reply.text[start:end]` is `marker`. `sources` is empty if it names nothing."""

    __module__ = "dsse"
    marker: str
    start: int
    end: int
    sources: tuple[Source, ...]


def citations_in(index: Index, tools: Tools | None) -> list[Citation]:
    if not index.has_markers():
        return []
    resolver = Resolver(index)
    found: list[Citation] = []
    shared: dict[int, tuple[Source, ...]] = {}  # many markers may name one long list

    def note(marker: str, end: int) -> str:
        pages = resolver.pages(marker, end)
        if id(pages) not in shared:
            shared[id(pages)] = tuple(map(_page, pages, pages.values()))
        found.append(Citation(marker, end - len(marker), end, shared[id(pages)]))
        return ""

    sieve = answer_sieve(tools)
    sieve.replace_markers(note)
    sieve.flush(index.text(ANSWER))
    return found


def pages_in(index: Index) -> list[Source]:
    pages = Library(index).all_pages()
    return list(map(_page, pages, pages.values()))


def _page(url: str, result: dict[str, Any]) -> Source:
    published_at = result.get("published_at")
    return Source(
        url,
        string_in(result.get("title")) or "",
        string_in(result.get("snippet")) or "",
        string_in(result.get("site_name")) or "",
        published_at if type(published_at) in (int, float) else None,
    )
