"""What a write counts against the budget, where a small frame can cause much work."""

from __future__ import annotations

from dsse._errors import LimitError
from dsse._scanner.core import MAX_FRAGMENTS, REWORK_ITEMS, Budget
from dsse._state.fragments import CHANNELS, Index


def check_size(index: Index) -> None:
    if len(index.fragments) > MAX_FRAGMENTS:
        raise LimitError(f"the reply has more than {MAX_FRAGMENTS:,} fragments")


def count_rewrite(index: Index, budget: Budget) -> None:
    """All of a new index will be compared with what the caller has, and may be sent again."""
    check_size(index)
    texts = [str(fragment.text) for channel in CHANNELS for fragment in index.channels[channel]]
    budget.spend_rework(sum(map(len, texts)) + len(index.template() or ""))
    budget.spend_items(REWORK_ITEMS * len(index.fragments))
    if not index.is_withheld:
        brackets = sum([text.count("[") + text.count("<") for text in texts])
        results = sum([len(index.results(position)) for position in index.searches()])
        budget.spend_items(REWORK_ITEMS * (results + brackets))
