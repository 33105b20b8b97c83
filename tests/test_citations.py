import html
from urllib.parse import unquote, urlsplit

import pytest

import dsse
import wire
from invariants import feed_rounds, standing
from wire import FINISHED, add, answer, frame, patch, search, snapshot, text_of, tokens

A, B = "https://a.example/", "https://b.example/"


def linked(body):
    stream = dsse.stream(wire.by_byte(body + FINISHED), markers="link")
    text = text_of(stream)
    assert text == stream.reply.render(markers="link")
    return text


def test_a_citation_says_where_its_marker_is():
    reply = dsse.parse(snapshot(search(A), answer("🍵"), answer("x[citation:1]")) + FINISHED)
    assert reply.citations == [dsse.Citation("[citation:1]", 2, 14, (dsse.Source(A, "title 1"),))]


def test_each_fragment_has_its_own_references():
    first, second = answer("[reference:0]", references=[{"id": 1}]), answer("[reference:0]", references=[{"id": 5}])
    assert linked(snapshot(search(A), search(B, id=5), first, second)) == f"[1]({A})[2]({B})"


def test_a_number_that_two_searches_use_means_the_last_before_the_text():
    body = snapshot(search(A), answer("[citation:1]")) + add(search(B, id=5), answer("[citation:1]"))
    assert linked(body) == f"[1]({A})[2]({B})"


def test_results_that_come_one_by_one_or_are_numbered_later_are_found():
    body = frame({"v": {"response": {"status": "WIP", "content": "", "search_results": [{"url": A, "cite_index": 1}]}}})
    body += patch("response/content", "APPEND", "[citation:1]") + patch("search_results", "APPEND", [{"url": B}])
    body += patch("response/search_results", "BATCH", [{"p": "1/cite_index", "v": 2}])
    assert linked(body + patch("response/content", "APPEND", "[citation:2]")) == f"[1]({A})[2]({B})"


@pytest.mark.parametrize("before", ["!", "\\", "![citation:9]"])
def test_a_link_is_neither_an_image_nor_escaped(before):
    assert linked(snapshot(search(A), answer("")) + tokens("", before, "[citation:1]")) == f"{before[0]} [1]({A})"


def test_a_url_cannot_leave_its_link():
    body = snapshot(search("HTTPS://a.example/%41?q=<b>\"'\n`[](茶)\\|"), answer("[citation:1]"))
    assert linked(body) == "[1](HTTPS://a.example/%41?q=%3Cb%3E%22%27%0A%60%5B%5D%28%E8%8C%B6%29%5C%7C)"


def test_an_escaped_bracket_does_not_slip_past_on_the_hot_path():
    assert linked(snapshot(search(A), answer("")) + tokens("") + b'data: {"v":"\\u005bcitation:1]"}\n\n') == f"[1]({A})"


def test_only_what_may_become_a_marker_waits():
    parser = dsse.Parser(markers="strip")
    parser.feed(snapshot(search(A), answer("")) + tokens(""))
    sent = [text_of(parser.feed(wire.bare(token))) for token in ("a[", "ref", "x", "[citation:1", "2]b", "[c")]
    assert sent == ["a", "", "[refx", "", "b", ""]
    assert parser.end(check=False) == []
    assert text_of(parser.stream(wire.RATE_LIMITED, check=False)) == ""
    assert (text_of(parser.close()), parser.close()) == ("[c", [])
    with pytest.raises(RuntimeError, match="closed"):
        parser.feed(wire.RESUMED)


def test_nothing_is_held_when_nobody_could_continue():
    assert text_of(dsse.stream(snapshot(search(A), answer("a[cit")), markers="link", check=False)) == "a[cit"


def test_a_wrong_mode_is_refused():
    with pytest.raises(ValueError, match="'keep', 'strip' or 'link'"):
        dsse.Parser(markers="links")
    with pytest.raises(ValueError, match="'keep', 'strip' or 'link'"):
        dsse.parse(wire.WHOLE).render(markers="links")


def test_results_that_are_replaced_are_read_again():
    body = snapshot(search(A), answer("[citation:1]")) + patch("fragments/0/results", "SET", search(B)["results"])
    stream = dsse.stream(body + tokens("[citation:1]") + FINISHED, markers="link")
    assert text_of(stream) == f"[1]({A})[2]({B})"


def test_after_a_retraction_nothing_of_the_old_text_counts():
    body = snapshot(search(A, B), answer("[citation:2]`!")) + patch(wire.CONTENT, "SET", "[citation:1]") + FINISHED
    assert standing(dsse.stream(body, markers="link"))[0] == f"[1]({A})"


@pytest.mark.parametrize(
    "text",
    [
        "`aM` X",
        "``a`M`` X",
        "a `b\ncM` X",
        "a ` b\n \nX",
        "a ` b\n```\n\nM\n```\nX",
        "```M``` X",
        "```py M\nM\n\n`M\n```\nX",
        "    ~~~\n```\nM\n  ~~~~ \r\nX",
        "````\n```\nM\n````\nX",
        "```\n``` no\nM\n- ```\nM\n```\nX",
        "1. ```\n   a\n\n   M\n   ```\nX",
        "> ```\n> M\n> ```\n> X",
        "say ```py\nM\n```\nX",
        "a ~~~ X ~~b~~ X",
        "```\nM",
    ],
)
def test_code_is_never_altered(text):
    """M is a marker in code, and X one outside."""
    raw = text.replace("M", "[citation:1]").replace("X", "[citation:1]")
    body = snapshot(search(A), answer("")) + tokens("", *raw)
    assert linked(body) == text.replace("M", "[citation:1]").replace("X", f"[1]({A})")
    assert len(dsse.parse(body + FINISHED).citations) == text.count("X")


def test_a_link_does_not_keep_a_fence_open():
    body = snapshot(search(A), answer("```\nx\n```[citation:1][citation:1]\ny"))
    assert linked(body) == f"```\nx\n```\n[1]({A})[1]({A})\ny"


@pytest.mark.parametrize(
    ("url", "meant"),
    [
        ("https://a.example&#64;evil.example/", None),
        ("https://a.example&commat;evil.example/", None),
        ("https://a.example/?a=1&amp;b=2&#x41;", None),
        ("https://user@[2001:db8::1]:8443/[a]", None),
        ("https://a.example\\@evil.example/?\\", "https://a.example/@evil.example/?\\"),
    ],
)
def test_a_link_leads_where_its_url_does(url, meant):
    markdown = pytest.importorskip("markdown_it").MarkdownIt()
    markdown.normalizeLink = str
    link = linked(snapshot(search(url), answer("[citation:1]")))
    href = markdown.parseInline(link)[0].children[0].attrs["href"]
    assert html.unescape(link) == link
    assert list(map(unquote, urlsplit(href))) == list(urlsplit(meant or url))
    assert "[2001" not in url or urlsplit(href).hostname == "2001:db8::1"


def test_markers_leave_the_reasoning_but_not_its_code():
    reasoning = wire.think("a[citation:1] `[citation:1]` `")
    body = snapshot(search(A)) + add(reasoning, answer("b")) + add(wire.think("[!citation:1]c[")) + FINISHED
    whole = dsse.openai.body(dsse.parse(body), model="m")["choices"][0]["message"]["reasoning_content"]
    assert standing(dsse.stream(body, markers="link"))[1] == whole == "a `[citation:1]` `c["


def test_half_a_marker_in_the_reasoning_outlasts_a_continue():
    rounds = [snapshot(search(A), wire.think(text)) for text in ("a[cit", "a[citation:1]b")]
    assert standing(feed_rounds([[body] for body in rounds], markers="strip")[1])[1] == "ab"
