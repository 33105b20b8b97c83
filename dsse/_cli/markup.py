"""Makes text from a stream safe to put into a Markdown page."""

from __future__ import annotations

import re
from collections.abc import Iterator
from io import StringIO

_LONGEST_TEXT = 100_000
_PUNCTUATION = {ord(mark): f"\\{mark}" for mark in "\\`*_[]#|~$"} | {ord("<"): "&lt;", ord("&"): "&amp;"}
# In a line of its own, these would start a list, a quotation or a rule.
_BLOCK_START = re.compile(r"^(\d*)([-+=>]|(?<=\d)[.)])")

_OPENING_FENCE = re.compile(
    r"(?m)^(?P<lead> {0,16}(?:(?:[-*+]|\d{1,3}[.)]) {1,4})?)(?P<fence>`{3,}(?=[^`\n]*$)|~{3,})"
    r" *(?P<language>[\w+#.-]*).*"
)
_CLOSING_FENCE = re.compile(r"(?m)^([ \t]*)(`{3,}|~{3,})[ \t]*$")
# What is kept as it is comes first, so that nothing inside it is taken for the rest.
_INLINE = re.compile(
    r"""(?mx)
    (?P<kept> \\[^\n] | <https?://[^\s<>`\[]{1,2000}> | <br\ ?/?> | ^>[> ]{0,16}`{3,}[\w+-]*$ )
    | (?P<code> (?P<ticks>`{1,3})(?!`) [^\n]{1,300}? (?<!`)(?P=ticks)(?!`) )
    | (?P<citation> \[\d{1,6}\](?=\((?i:http)) )
    | `+ | ~{3,} | !(?=\[) | <(?=[A-Za-z/!?])
    """
)
_TAG_START = re.compile(r"<(?=[A-Za-z/!?])")
_OPEN_DESTINATION = re.compile(r"\]\((?![^\s()`\"'<]*\))")  # a backtick after it may be part of a link


def as_text(text: str) -> str:
    """Returns one line that shows `text` as it is, and cannot leave its heading, link or note."""
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "..."
    return _BLOCK_START.sub(r"\1\\\2", " ".join(text.split()).translate(_PUNCTUATION))


def contained(markdown: str) -> str:
    """Keeps Markdown's formatting. HTML becomes text, an image a link, and a fence that was left open is closed."""
    return "".join(_parts(markdown.replace("\r\n", "\n").replace("\r", "\n"))).strip("\n")


def quoted(markdown: str) -> str:
    return "> " + markdown.replace("\n", "\n> ").replace("\n> \n", "\n>\n")


def _parts(markdown: str) -> Iterator[str]:
    at = 0
    while opening := _OPENING_FENCE.search(markdown, at):
        yield _prose(markdown[at : opening.start()])
        end, at = _end_of_code(markdown, opening)
        yield _code_block(opening, markdown[opening.end() : end])
    yield _prose(markdown[at:])


def _end_of_code(markdown: str, opening: re.Match[str]) -> tuple[int, int]:
    """Returns where the code ends, and where its closing fence does."""
    for closing in _CLOSING_FENCE.finditer(markdown, opening.end()):
        if closing[2].startswith(opening["fence"]) and len(closing[1].replace("\t", " ")) < len(opening["lead"]) + 4:
            return closing.start() - 1, closing.end()
    return len(markdown), len(markdown)


def _code_block(opening: re.Match[str], code: str) -> str:
    """Lays the block out so that it is code to a renderer too, whatever list that takes it to be in."""
    lead, fence, indent = opening["lead"], opening["fence"], " " * len(opening["lead"])
    before = "" if lead == indent else f"{lead.rstrip()}\n"
    if indent and re.search(rf"\n(?!{indent}| *$)", code, re.MULTILINE):  # such a line would end the list's item
        indent = ""
    if len(indent) >= 4:  # else it could be one more line of a paragraph
        before += "\n"
    return f"{before}{indent}{fence}{opening['language']}{code}\n{indent}{fence}"


def _prose(text: str) -> str:
    if not any(mark in text for mark in ("`", "<", "![", "](", "~~~")):
        return text
    trusts_code = _OPEN_DESTINATION.search(text) is None
    safe, at = StringIO(), 0  # `sub` would hold every piece at once
    for found in _INLINE.finditer(text):
        safe.write(text[at : found.start()] + _escape(found, trusts_code=trusts_code))
        at = found.end()
    return safe.getvalue() + text[at:]


def _escape(found: re.Match[str], *, trusts_code: bool) -> str:
    part, kind = found[0], found.lastgroup
    if kind is None:
        return "&lt;" if part == "<" else f"\\{part[0]}" * len(part)
    if kind == "citation":  # without its brackets, 2 and 3 in a row would read as 23
        return f"[{part}]"
    if kind == "code" and ("|" in part or not trusts_code):  # in a table, a bar would end it
        return _TAG_START.sub("&lt;", part).replace("![", "!\\[")
    return part
