"""A reply's pages and citation markers, as users see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from dsse._names import ANSWER
from dsse._state.fragments import Index
from dsse._state.pages import Library, Pages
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


def marked_pages(index: Index, tools: Tools | None) -> list[tuple[str, int, Pages]]:
    """Returns each marker in the answer, where it ends, and the pages that it names."""
    if not index.has_markers():
        return []
    resolver = Resolver(index)
    found: list[tuple[str, int, Pages]] = []

    def note(marker: str, end: int) -> str:
        found.append((marker, end, resolver.pages(marker, end)))
        return ""

    sieve = answer_sieve(tools)
    sieve.replace_markers(note)
    sieve.flush(index.text(ANSWER))
    return found


def citations_in(index: Index, tools: Tools | None) -> list[Citation]:
    found: list[Citation] = []
    shared: dict[int, tuple[Source, ...]] = {}  # many markers may name one long list
    for marker, end, pages in marked_pages(index, tools):
        if id(pages) not in shared:
            shared[id(pages)] = tuple(_sources(pages))
        found.append(Citation(marker, end - len(marker), end, shared[id(pages)]))
    return found


def pages_in(index: Index) -> list[Source]:
    return list(_sources(Library(index).all_pages()))


def page_dicts_in(index: Index) -> list[dict[str, Any]]:
    """Returns `pages_in` as plain data. A frozen dataclass is too dear to make only for its fields."""
    return [
        {"url": url, "title": title, "snippet": snippet, "site_name": site_name, "published_at": published_at}
        for url, title, snippet, site_name, published_at in _fields(Library(index).all_pages())
    ]


def _sources(pages: Pages) -> Iterator[Source]:
    return starmap(Source, _fields(pages))


def _fields(pages: Pages) -> Iterator[tuple[str, str, str, str, float | None]]:
    for url, result in pages.items():
        published_at = result.get("published_at")
        yield (
            url,
            string_in(result.get("title")) or "",
            string_in(result.get("snippet")) or "",
            string_in(result.get("site_name")) or "",
            published_at if type(published_at) in (int, float) else None,
        )
