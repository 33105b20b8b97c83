"""Writes URLs from the stream as Markdown links that they cannot leave."""

from __future__ import annotations

import re

from dsse._scanner.core import MAX_CITED_CHARACTERS, MAX_URL_CHARACTERS

_UNSAFE = re.compile(r"[^-A-Za-z0-9._~%/:?#@!$&*+,;=]+")
_BEFORE_QUERY = re.compile(r"[^?#]*")
_IPV6_HOST = re.compile(r"(?i)(https?://(?:[^/?#]*@)?)(\[[0-9a-f:.]+\])(?=[:/?#]|$)")
_REFERENCE_START = re.compile(r"(?:(?<=&)|(?<=&#))[A-Za-z0-9](?=[A-Za-z0-9]{0,32};)")


def destination(url: str) -> str | None:
    """Returns what goes between a link's parentheses, or None unless this is a web address that we link."""
    if len(url) > MAX_URL_CHARACTERS or not url[:8].lower().startswith(("http://", "https://")):
        return None
    if "\\" in url:  # a browser reads it as a slash, which may be where the host ends
        url = _BEFORE_QUERY.sub(lambda start: start[0].replace("\\", "/"), url, count=1)
    if "[" in url and (ipv6 := _IPV6_HOST.match(url)):
        return _escape(ipv6[1]) + ipv6[2] + _escape(url[ipv6.end() :])
    return _escape(url)


def _escape(part: str) -> str:
    """Markdown would decode a character reference. With one letter or digit escaped it is none, and the same URL."""
    safe = _UNSAFE.sub(_percent_escape, part)
    return _REFERENCE_START.sub(_percent_escape, safe) if ";" in safe else safe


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
