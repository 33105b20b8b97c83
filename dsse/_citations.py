"""Citation markers: which pages each one names, and how it is written."""

from __future__ import annotations

import re
from bisect import bisect_left, insort
from dataclasses import dataclass

from dsse._fragments import ANSWER
from dsse._paths import FLAT
from dsse._tree import string_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, Literal

    from dsse._fragments import Outline, Part

    Markers = Literal["keep", "strip", "link"]

MAX_URL_CHARACTERS = 8192

# A small frame can make us read a long list again, or repeat a long link. Past the usual sizes, that counts
# against max_stream_bytes.
_USUAL_RESULTS, _RESULT_COST = 16, 64
_USUAL_LINK_CHARACTERS = 256

_MARKER = re.compile(r"\[(reference|citation):([0-9]{1,9})\]")
_MARKER_OPENINGS = ("[reference:", "[citation:")
_LONGEST_MARKER = len("[reference:123456789]")
_UNSAFE_IN_LINK = re.compile(r"[^-A-Za-z0-9._~%/:?#@!$&*+,;=]+")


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


def check_markers(markers: str) -> None:
    if markers not in ("keep", "strip", "link"):
        raise ValueError(f"markers must be 'keep', 'strip' or 'link', not {markers!r}")


class _Pages:
    """One tool's results, as far as they have been read."""

    __slots__ = ("by_cite_index", "by_url", "read")

    def __init__(self) -> None:
        self.read = 0
        self.by_url: dict[str, Any] = {}
        self.by_cite_index: dict[int, dict[str, Any]] = {}


class Library:
    """Finds the results that a marker names. It reads the tree late and only once, as a stream needs."""

    def __init__(self, outline: Outline, spend: Callable[[int], object] = int) -> None:
        self.outline = outline
        self._spend = spend
        self._fragments_seen = 0
        self._positions: dict[object, int] = {}  # by fragment id
        self._pages: dict[int, _Pages] = {}
        self._unread = {FLAT}
        self._searches: dict[int, list[int]] = {}  # by cite_index, the positions that use it

    def results_changed(self, position: int, appended: bool) -> None:
        self._unread.add(position)
        if not appended and position in self._pages:
            for number in self._pages.pop(position).by_cite_index:
                self._searches[number].remove(position)

    def pages(self, position: int) -> _Pages:
        pages = self._pages.get(position) or self._pages.setdefault(position, _Pages())
        if position in self._unread or not pages.read:
            self._unread.discard(position)
            results = self.outline.results(position, pages.read)
            pages.read += len(results)
            for result in results:
                url = string_in(result.get("url")) if type(result) is dict else None
                if url:
                    pages.by_url.setdefault(url, result)
                    number = result.get("cite_index")
                    if type(number) is int and number not in pages.by_cite_index:
                        pages.by_cite_index[number] = {url: result}
                        insort(self._searches.setdefault(number, []), position)
            if len(results) > _USUAL_RESULTS:
                self._spend(_RESULT_COST * len(results))
        return pages

    def cited(self, marker: re.Match[str], holder: Part) -> dict[str, Any]:
        """Returns the results that a marker names, by URL."""
        if self._fragments_seen < len(self.outline.fragments):
            self._note_new_fragments()
        number = int(marker[2])
        return self._referenced(number, holder) if marker[1] == "reference" else self._numbered(number, holder)

    def _note_new_fragments(self) -> None:
        for part in self.outline.fragments[self._fragments_seen :]:
            self._unread.add(part.position)
            if type(part.fields) is dict and type(part.fields.get("id")) in (int, str):
                self._positions.setdefault(part.fields["id"], part.position)
        self._fragments_seen = len(self.outline.fragments)

    def _referenced(self, number: int, holder: Part) -> dict[str, Any]:
        try:
            position = self._positions[holder.fields["references"][number]["id"]]
        except (LookupError, TypeError):
            return {}
        return self.pages(position).by_url

    def _numbered(self, number: int, holder: Part) -> dict[str, Any]:
        unread, self._unread = self._unread, set()  # a set that was once large stays slow to walk
        for position in unread:
            self._unread.add(position)
            self.pages(position)
        positions = self._searches.get(number)
        if not positions:
            return {}
        # Where two searches use one number, the text means the last that came before it.
        return self._pages[positions[max(bisect_left(positions, holder.position) - 1, 0)]].by_cite_index[number]


class Resolver:
    """Strips or links the markers of an answer that arrives in pieces."""

    def __init__(self, markers: str, outline: Outline, spend: Callable[[int], object] = int) -> None:
        self.links: dict[str, str] | None = {} if markers == "link" else None  # by URL
        self.held = ""  # may yet become a marker
        self.library = Library(outline, spend)
        self._spend = spend

    def resolve(self, text: str, holder: Part, before: str) -> str:
        """Returns what can be written now. `before` is the last character that was."""
        text, self.held = self.held + text, ""
        written, done = [], 0
        while done < len(text) and (marker := _MARKER.search(text, done)):
            piece = text[done : marker.start()]
            link = self._link(marker, holder)
            if link:
                piece += f" {link}" if (piece[-1:] or before) in ("!", "\\") else link
            before = piece[-1:] or before
            written.append(piece)
            done = marker.end()
        if rest := text[done:]:
            opening = rest.rfind("[", -_LONGEST_MARKER)
            if opening >= 0 and _may_become_marker(rest[opening:]):
                rest, self.held = rest[:opening], rest[opening:]
            written.append(rest)
        return "".join(written)

    def _link(self, marker: re.Match[str], holder: Part) -> str:
        if self.links is None:
            return ""
        results = self.library.cited(marker, holder)
        if len(results) != 1:
            return ""
        (url,) = results
        link = self.links.get(url)
        if link is None:
            if len(url) > MAX_URL_CHARACTERS or not url[:8].lower().startswith(("http://", "https://")):
                return ""
            link = self.links[url] = f"[{len(self.links) + 1}]({_UNSAFE_IN_LINK.sub(_percent_escape, url)})"
        if len(link) > _USUAL_LINK_CHARACTERS:
            self._spend(len(link))
        return link


def _may_become_marker(text: str) -> bool:
    name, colon, digits = text.partition(":")
    if not colon:
        return any(opening.startswith(name) for opening in _MARKER_OPENINGS)
    return _MARKER.fullmatch(f"{name}:{digits or 0}]") is not None


def _percent_escape(unsafe: re.Match[str]) -> str:
    return "%" + unsafe[0].encode().hex("%").upper()


def render(outline: Outline, markers: str) -> str:
    if markers == "keep" or not outline.has_markers():
        return outline.text(ANSWER)
    resolver = Resolver(markers, outline)
    pieces = [""]
    for part in outline.channels[ANSWER]:
        if piece := resolver.resolve(str(part.text), part, pieces[-1][-1:]):
            pieces.append(piece)
    return "".join(pieces) + resolver.held


def citations(outline: Outline) -> list[Citation]:
    if not outline.has_markers():
        return []
    library = Library(outline)
    parts = iter(outline.channels[ANSWER])
    found, part_end = [], 0
    shared: dict[int, tuple[object, tuple[Source, ...]]] = {}  # many markers may name one long list
    for marker in _MARKER.finditer(outline.text(ANSWER)):
        while part_end < marker.end():
            holder = next(parts)
            part_end += len(holder.text)
        results = library.cited(marker, holder)
        if id(results) not in shared:
            shared[id(results)] = results, tuple(map(_source, results.items()))
        found.append(Citation(marker[0], marker.start(), marker.end(), shared[id(results)][1]))
    return found


def sources(outline: Outline) -> list[Source]:
    library = Library(outline)
    by_url: dict[str, Any] = {}
    for position in outline.searches():
        for url, result in library.pages(position).by_url.items():
            by_url.setdefault(url, result)
    return list(map(_source, by_url.items()))


def _source(page: tuple[str, dict[str, Any]]) -> Source:
    url, result = page
    title, snippet, site_name = [string_in(result.get(key)) or "" for key in ("title", "snippet", "site_name")]
    published_at = result.get("published_at")
    return Source(url, title, snippet, site_name, published_at if type(published_at) in (int, float) else None)
