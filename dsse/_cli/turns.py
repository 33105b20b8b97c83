"""The replies of a file that a command is to work on."""

from __future__ import annotations

from argparse import Namespace
from typing import Any, NamedTuple

from dsse._cli.files import Capture, UsageError
from dsse._cli.options import parser_options
from dsse._saved.drafts import Desk, Draft
from dsse._saved.files import File, drafts_in


class Picked(NamedTuple):
    draft: Draft
    number: int  # in its file, from 1
    is_one_of_many: bool

    @property
    def name(self) -> str:
        return f"turn {self.number}" if self.is_one_of_many else ""

    @property
    def heading(self) -> str:
        return f"--- {self.name}{', superseded' * self.draft.superseded} ---"

    def check(self, capture: Capture) -> None:
        if error := self.draft.reply.error:
            capture.report(error, self.name)


def desk_for(arguments: Namespace, **options: Any) -> Desk:
    return Desk(**parser_options(arguments), **options)


def pick_turns(file: File, arguments: Namespace, **options: Any) -> list[Picked]:
    drafts = drafts_in(file, desk_for(arguments, **options))
    turns = [Picked(draft, number, len(drafts) > 1) for number, draft in enumerate(drafts, 1)]
    if arguments.turn is None:
        return turns
    if not drafts[-1].is_stand_in:  # which says better why there are no more
        check_turn_exists(arguments.turn, len(turns))
    return [turns[min(arguments.turn, len(turns)) - 1]]


def check_turn_exists(wanted: int | None, count: int) -> None:
    if wanted is not None and wanted > count:
        raise UsageError(f"there is no turn {wanted}: the last is {count}")
