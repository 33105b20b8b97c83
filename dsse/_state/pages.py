"""The web pages that a message's tools found, and which of them a citation marker names."""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any

from dsse._names import IMAGE_PAGE_FIELD, REFERENCE_WORD, URL_FIELD
from dsse._state.fragments import FLAT, Fragment, Index
from dsse._state.tree import string_in

Pages = dict[str, dict[str, Any]]  # results, by URL
_NO_PAGES: Pages = {}


class _Search:
    """One tool's results, as far as they have been read."""

    __slots__ = ("by_cite_index", "pages", "read")

    def __init__(self) -> None:
        self.read = 0
        self.pages: Pages = {}
        self.by_cite_index: dict[int, Pages] = {}


class Library:
    """It reads the index late and only once, and keeps up as the message grows."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._positions: dict[object, int] = {}  # of the tools, by id
        self._searches: dict[int, _Search] = {}  # by position
        self._unread = {FLAT}  # positions
        self._numbered: dict[int, list[int]] = {}  # by cite_index, the positions that use it
        self._tools_seen = 0
        self._growths_seen = len(index.results_grown)
        self._replacements_seen = len(index.results_replaced)
        self._revision = -1

    def all_pages(self) -> Pages:
        self._catch_up()
        pages: Pages = {}
        for position in self._index.searches():
            for url, result in self._search_at(position).pages.items():
                pages.setdefault(url, result)
        return pages

    def cited(self, marker: str, holder: Fragment) -> Pages:
        """The same object comes back for as long as the pages are the same."""
        if self._revision != self._index.revision:
            self._catch_up()
        name, digits = marker[:-1].split(":")
        if name.endswith(REFERENCE_WORD):
            try:
                return self._search_at(self._positions[holder.fields["references"][int(digits)]["id"]]).pages
            except (LookupError, TypeError):
                return _NO_PAGES
        return self._by_cite_index(int(digits), holder)

    def _by_cite_index(self, number: int, holder: Fragment) -> Pages:
        if self._unread:
            for position in sorted(self._unread):
                self._search_at(position)
            self._unread = set()  # a set that was once large stays slow to walk
        positions = self._numbered.get(number)
        if not positions:
            return _NO_PAGES
        # Where two searches use one number, the text means the last that came before it.
        position = positions[(bisect_left(positions, holder.position) or 1) - 1]
        return self._searches[position].by_cite_index[number]

    def _catch_up(self) -> None:
        index = self._index
        self._revision = index.revision
        tools = index.tools[self._tools_seen :]
        grown, replaced = index.results_grown[self._growths_seen :], index.results_replaced[self._replacements_seen :]
        self._tools_seen += len(tools)
        self._growths_seen += len(grown)
        self._replacements_seen += len(replaced)
        for tool in tools:
            self._unread.add(tool.position)
            if type(tool_id := tool.fields.get("id")) is int or type(tool_id) is str:
                self._positions.setdefault(tool_id, tool.position)
        self._unread.update(grown, replaced)
        for position in replaced:
            for number in self._searches.pop(position).by_cite_index if position in self._searches else ():
                positions = self._numbered[number]
                del positions[bisect_left(positions, position)]

    def _search_at(self, position: int) -> _Search:
        if position not in self._unread:
            return self._searches[position]
        self._unread.remove(position)
        search = self._searches.get(position) or self._searches.setdefault(position, _Search())
        results = self._index.results(position, search.read)
        search.read += len(results)
        for result in results:
            url = (result.get(IMAGE_PAGE_FIELD) or result.get(URL_FIELD)) if type(result) is dict else None
            if url and (type(url) is str or (url := string_in(url))):
                search.pages.setdefault(url, result)
                number = result.get("cite_index")
                if type(number) is int and number not in search.by_cite_index:
                    search.by_cite_index[number] = {url: result}
                    insort(self._numbered.setdefault(number, []), position)
        return search
