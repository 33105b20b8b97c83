"""What a reply will cost to print, in the parser's items."""

from __future__ import annotations

from dsse._names import MARKER_OPENINGS
from dsse._reply.reply import Reply, record_of
from dsse._scanner.core import MAX_MARKERS

REPEATED_CHARACTERS_AN_ITEM = 32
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
