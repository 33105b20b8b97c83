"""Writes URLs from the stream as Markdown links that they cannot leave."""

from __future__ import annotations

import re

from dsse._scanner.core import MAX_CITED_CHARACTERS, MAX_URL_CHARACTERS

_UNSAFE = re.compile(r"[^-A-Za-z0-9._~%/:?#@!$&*+,;=]+")


def destination(url: str) -> str | None:
    """Returns what goes between a link's parentheses, or None unless this is a web address that we link."""
    if len(url) > MAX_URL_CHARACTERS or not url[:8].lower().startswith(("http://", "https://")):
        return None
    return _UNSAFE.sub(_percent_escape, url)


def _percent_escape(unsafe: re.Match[str]) -> str:
    return "%" + unsafe[0].encode().hex("%").upper()


class Links:
    """The links of one reply, numbered by their first use."""

    def __init__(self) -> None:
        self._by_url: dict[str, str] = {}
        self._characters_left = MAX_CITED_CHARACTERS

    def start_again(self) -> None:
        self._by_url = {}

    def to(self, url: str) -> str:
        """Returns "" for a URL that is not linked."""
        if self._characters_left < 0:
            return ""
        link = self._by_url.get(url)
        if link is None:
            address = destination(url)
            if address is None:
                return ""
            link = self._by_url[url] = f"[{len(self._by_url) + 1}]({address})"
        self._characters_left -= len(link)
        return link
