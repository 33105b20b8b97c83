"""What a reply has cost to read, and will cost to print, in the parser's items."""

from __future__ import annotations

from bisect import bisect_left
from functools import cache

from dsse._errors import LimitError
from dsse._names import MARKER_OPENINGS
from dsse._reply.reply import Reply, record_of
from dsse._scanner.core import MAX_MARKERS, Budget

REPEATED_CHARACTERS_AN_ITEM = 32
_FEW_ITEMS = 64
_FEW_MARKERS, _ITEMS_A_MARKER = 16, 3


def items_cited(reply: Reply) -> int:
    """A marker is short, but whoever prints the reply writes the addresses that it names."""
    if not record_of(reply).shown.index.has_markers():
        return 0
    markers = sum(map(reply.text.count, MARKER_OPENINGS))
    if not _FEW_MARKERS < markers <= MAX_MARKERS:
        return markers * _ITEMS_A_MARKER
    cited = [citation.sources for citation in reply.citations]
    lists = {id(sources): sources for sources in cited}  # many markers share one
    sizes = {key: sum(len(source.url) + 3 for source in sources) for key, sources in lists.items()}
    return markers * _ITEMS_A_MARKER + sum(sizes[id(sources)] for sources in cited) // REPEATED_CHARACTERS_AN_ITEM


def items_used(budget: Budget) -> int:
    """Returns about how many. A budget tells that only by refusing more, so it is of no use afterwards."""
    most = _FEW_ITEMS
    while not _can_spend(budget, _items_of_a_reply() - most):
        most *= 2
    if most == _FEW_ITEMS:
        return most // 2
    return most - sum(step for step in (most // 4, most // 8, most // 16) if _can_spend(budget, step))


@cache
def _items_of_a_reply() -> int:
    return bisect_left(range(2**31), True, key=lambda items: not _can_spend(Budget(), items)) - 1


def _can_spend(budget: Budget, items: int) -> bool:
    try:
        budget.spend_items(items)
    except LimitError:
        return False
    return True
