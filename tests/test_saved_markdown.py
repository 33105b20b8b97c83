import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import wire
from dsse._cli import main
from dsse._cli.markup import as_text, contained, quoted
from saving import HAR, HISTORY, entry, har, reply

renderer = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])


@pytest.fixture
def markdown(tmp_path, capsys):
    def markdown(body, *options):
        (tmp_path / "file").write_bytes(body)
        main(["markdown", *options, str(tmp_path / "file")])
        return capsys.readouterr().out

    return markdown


def types_in(markdown):
    return {each.type for token in renderer.parse(markdown) for each in [token, *(token.children or [])]}


def test_a_conversation(markdown):
    turns = ["## You\n\n> Tea?\n\n## DeepSeek\n\nGreen.\n", "## You\n\n> How hot?\n\n## DeepSeek\n\n80 °C.\n"]
    assert markdown(HISTORY) == "\n".join(["# Tea\n", *turns])
    for option in (["--superseded"], ["--turn", "1"]):
        assert "## DeepSeek (superseded)\n\nBlack.\n" in markdown(HISTORY, *option)
    assert markdown(HAR).count("# DeepSeek chat\n") == 3


def test_a_history_that_came_later_is_put_in_order(markdown):
    page = markdown(har(entry(reply("Yes.", 7), prompt="Milk?"), entry(HISTORY, "history_messages")))
    assert page.index("Green.") < page.index("Milk?")


def test_sources_have_the_numbers_of_their_links(markdown):
    search = wire.search("https://a.example/", "https://b.example/", "https://c.example/")
    thoughts = wire.think("One[citation:1]"), wire.think("Two")
    body = wire.snapshot(
        search, *thoughts, wire.answer("Tea[citation:3][citation:1]"), {"type": "TIP", "content": "AI"}
    )
    page = markdown(body + wire.FINISHED)
    assert '<a href="https://c.example/">[1]</a><a href="https://a.example/">[2]</a>' in renderer.render(page)
    assert (
        "**Tip:** AI\n\n### Sources\n\n1. [title 3](https://c.example/)\n2. [title 1](https://a.example/)\n3." in page
    )
    assert "One" not in page
    assert "> One\n>\n> Two" in markdown(body, "--thinking")


@pytest.mark.parametrize(
    ("rest", "note"),
    [(b"", "cut off"), (wire.hint("x"), "failed"), (wire.FILTER, "content filter"), (b"data: {\n\n", "not be read")],
)
def test_a_note_says_what_went_wrong_even_after_open_code(markdown, rest, note):
    html = renderer.render(markdown(wire.snapshot(wire.answer("```python\nprint(")) + rest))
    assert note in html.partition("<strong>Note:</strong>")[2]


def test_titles_and_addresses_stay_in_their_places(markdown):
    evil = "](x) <b>*a*</b> `\n# &amp; #"
    search = wire.search("https://a.example/) <b>", "javascript:alert(1)")
    search["results"][0]["title"] = evil
    page = markdown(wire.snapshot(search, wire.answer("a")) + wire.FINISHED + wire.frame({"content": evil}, "title"))
    html, shown = renderer.render(page), "](x) &lt;b&gt;*a*&lt;/b&gt; ` # &amp;amp; #"
    assert f"<h1>{shown}</h1>" in html
    assert f'<a href="https://a.example/%29%20%3Cb%3E">{shown}</a>' in html
    assert html.count("<a ") == 1


@pytest.mark.parametrize(
    "text",
    [
        "Use `<b>` and **a < b**, see <https://a.example/>.",
        "```html\n<b>\n    ```\n```\nafter",
        "1. Run:\n   ```sh\n   cat <a\n   ```\n2. Done",
        "````\n```\n<b>\n````",
        "| a |\n|--|\n| `<b>`<br>c |",
        "`` ` <b> ``",
    ],
)
def test_ordinary_markdown_is_not_altered(text):
    assert contained(text) == text


PIECES = [
    "`",
    "``",
    "```",
    "````",
    "~~~",
    "\n",
    "\n\n",
    "\r",
    " ",
    "  ",
    "    ",
    "\t",
    "- ",
    "1. ",
    "> ",
    "<b>",
    "<!--",
]
PIECES += ["\\", "a", "|", "\n|-|-|\n", "[a](", ")", '"', "![a](b)", "[a]: ", "#", "&lt;", "*", "=", "[1](http://a)"]
texts = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(texts)
@example("```|a\n|-|-|\n<b>")
@example("- a\n  ```\n<b>\n  ```\n<b>")
def test_an_answer_holds_no_html_or_image_and_does_not_swallow_what_follows(text):
    for block in (contained(text), quoted(contained(text))):
        page = f"{block}\n\n# Next\n"
        assert not types_in(page) & {"html_inline", "html_block", "image"}
        assert renderer.render(page).endswith("<h1>Next</h1>\n")


@given(texts)
def test_text_is_shown_as_it_is(text):
    for page in (f"# {as_text(text)}", f"1. {as_text(text)}"):
        shown = [child for token in renderer.parse(page) for child in token.children or []]
        assert {child.type for child in shown} <= {"text"}
        assert "".join(child.content for child in shown) == " ".join(text.split())
