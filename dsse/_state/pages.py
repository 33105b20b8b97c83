"""The web pages that a message's tools found, and which of them a citation marker names."""

from __future__ import annotations

from bisect import bisect_left, insort
from typing import Any

from dsse._names import PAGE_URL_FIELDS
from dsse._state.fragments import FLAT, Fragment, Index
from dsse._state.tree import string_in

Pages = dict[str, dict[str, Any]]  # results, by URL
_NO_PAGES: Pages = {}


class _Search:
    """One tool's results, as far as they have been read."""

    def __init__(self) -> None:
        self.read = 0
        self.pages: Pages = {}
        self.by_cite_index: dict[int, Pages] = {}


class Library:
    """It reads the index late and only once, and keeps up as the message grows."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._positions: dict[object, int] = {}  # by fragment id
        self._searches: dict[int, _Search] = {}  # by position
        self._unread = {FLAT}  # positions
        self._numbered: dict[int, list[int]] = {}  # by cite_index, the positions that use it
        self._fragments_seen = 0
        self._growths_seen = len(index.results_grown)
        self._replacements_seen = len(index.results_replaced)

    def all_pages(self) -> Pages:
        self._catch_up()
        pages: Pages = {}
        for position in self._index.searches():
            for url, result in self._search_at(position).pages.items():
                pages.setdefault(url, result)
        return pages

    def cited(self, marker: str, holder: Fragment) -> Pages:
        """The same object comes back for as long as the pages are the same."""
        self._catch_up()
        name, _, digits = marker.partition(":")
        number = int(digits[:-1])
        return self._referenced(number, holder) if name.endswith("reference") else self._by_cite_index(number, holder)

    def _referenced(self, number: int, holder: Fragment) -> Pages:
        try:
            position = self._positions[holder.fields["references"][number]["id"]]
        except (LookupError, TypeError):
            return _NO_PAGES
        return self._search_at(position).pages

    def _by_cite_index(self, number: int, holder: Fragment) -> Pages:
        if self._unread:
            for position in sorted(self._unread):
                self._search_at(position)
            self._unread = set()  # a set that was once large stays slow to walk
        positions = self._numbered.get(number)
        if not positions:
            return _NO_PAGES
        # Where two searches use one number, the text means the last that came before it.
        position = positions[max(bisect_left(positions, holder.position) - 1, 0)]
        return self._searches[position].by_cite_index[number]

    def _catch_up(self) -> None:
        index = self._index
        if self._fragments_seen < len(index.fragments):
            for fragment in index.fragments[self._fragments_seen :]:
                self._fragments_seen += 1
                self._unread.add(fragment.position)
                if type(fragment.fields) is dict and type(fragment.fields.get("id")) in (int, str):
                    self._positions.setdefault(fragment.fields["id"], fragment.position)
        while self._growths_seen < len(index.results_grown):
            self._unread.add(index.results_grown[self._growths_seen])
            self._growths_seen += 1
        while self._replacements_seen < len(index.results_replaced):
            self._forget(index.results_replaced[self._replacements_seen])
            self._replacements_seen += 1

    def _forget(self, position: int) -> None:
        self._unread.add(position)
        if position in self._searches:
            for number in self._searches.pop(position).by_cite_index:
                positions = self._numbered[number]
                del positions[bisect_left(positions, position)]

    def _search_at(self, position: int) -> _Search:
        search = self._searches.get(position) or self._searches.setdefault(position, _Search())
        if position in self._unread:
            self._unread.discard(position)
            results = self._index.results(position, search.read)
            search.read += len(results)
            for result in results:
                if type(result) is dict and (url := _url_of(result)):
                    search.pages.setdefault(url, result)
                    number = result.get("cite_index")
                    if type(number) is int and number not in search.by_cite_index:
                        search.by_cite_index[number] = {url: result}
                        insort(self._numbered.setdefault(number, []), position)
        return search


def _url_of(result: dict[str, Any]) -> str | None:
    for field in PAGE_URL_FIELDS:
        url = result.get(field)
        if url and (type(url) is str or (url := string_in(url))):
            return url
    return None
