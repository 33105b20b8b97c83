"""Runs the examples of the manual as a reader would, and compares what they print with what it shows."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import dsse
import wire

pytest.importorskip("httpx")
pytest.importorskip("openai")
pytestmark = [pytest.mark.spawns, pytest.mark.skipif(os.name != "posix", reason="the examples use a POSIX shell")]

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("README*.md"), *sorted(ROOT.glob("docs/*.md"))]
ADDRESS = "http://127.0.0.1:8765/"
ENVIRONMENT = os.environ | {
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONUTF8": "1",
    "COLUMNS": "120",
    "LINES": "50",
}


def blocks(page):
    return re.findall(r"(?ms)^```(\w+)\n(.*?)^```$", page.read_text(encoding="utf-8"))


def examples(page):
    return [code for language, code in blocks(page) if language == "python"]


@pytest.mark.parametrize("page", [page for page in PAGES if "text" in dict(blocks(page))], ids=lambda page: page.name)
def test_the_examples_print_what_the_page_shows(page, tmp_path, replay):
    def run(command):
        return subprocess.check_output(command, cwd=tmp_path, env=ENVIRONMENT).decode()

    if page.name == "browser.md" and (not shutil.which("chromium") or "LD_PRELOAD" in os.environ):
        pytest.skip("needs chromium on the PATH, which does not start under a preloaded sanitizer")
    address, output = ADDRESS, None
    for language, code in blocks(page):
        if language == "text":
            assert output == code
        elif language == "python":
            output = run([sys.executable, "-c", code.replace(ADDRESS, address)])
        elif language == "sh":
            for line in code.splitlines():
                words = shlex.split(line, comments=True)
                if words[:2] == ["dsse", "replay"]:
                    bodies = [(tmp_path / word).read_bytes() for word in words[2:] if word.endswith((".sse", ".har"))]
                    address = replay(*bodies, options=words[2 : -len(bodies)])
                elif words[:1] in (["dsse"], ["awk"]):
                    output = run(["sh", "-c", line])


def test_the_links_lead_somewhere():
    for page in PAGES:
        prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"))
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / file if file else page).read_text(encoding="utf-8")
            assert not anchor or f"#-{anchor}\n" in target.lower().replace(" ", "-"), (page.name, anchor)


def test_the_examples_pass_mypy_and_a_wrong_kind_or_outcome_does_not(tmp_path):
    pytest.importorskip("mypy")
    pytest.importorskip("fastapi")
    for number, code in enumerate(code for page in PAGES for code in examples(page)):
        (tmp_path / f"example{number}.py").write_text(code, encoding="utf-8")
    (tmp_path / "wrong.py").write_text(
        "import dsse\n"
        "next(dsse.stream(b'')).kind == 'txet'\n"
        "dsse.parse(b'').outcome == 'done'\n"
        "dsse.stream(b'', markers='links')\n"
        "dsse.astream([b''])\n"
        "next(dsse.openai.stream(b'', model='m')).text\n"
    )
    shutil.copytree(Path(dsse.__file__).parent, tmp_path / "dsse")  # mypy cannot follow an editable install
    command = [sys.executable, "-m", "mypy", "--strict", "--allow-untyped-calls", "--python-version", "3.12", "."]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"(?m)^(\S+:\d+): error", report) == [f"wrong.py:{line}" for line in range(2, 7)], report


def test_the_example_for_other_frameworks_chooses_a_status_and_closes_the_upstream():
    names = {}
    exec(examples(ROOT / "docs/proxy.md")[1], names)
    status, _, chunks = names["respond"](dsse.Rounds(lambda reply: wire.WHOLE))
    assert (status, b"".join(chunks).endswith(b"data: [DONE]\n\n")) == (200, True)
    assert names["respond"](dsse.Rounds(lambda reply: wire.RATE_LIMITED))[0] == 429
    upstream = io.BytesIO(wire.WHOLE)
    assert names["respond"](dsse.Rounds(lambda reply: upstream))[0] == 200
    assert upstream.closed


def test_public_names_have_docstrings():
    for module in (dsse, dsse.openai, dsse.responses, dsse.anthropic):
        for name in module.__all__:
            public = getattr(module, name)
            assert public.__doc__ or typing.get_origin(public) is typing.Literal, name
            for member in dir(public) if name in ("Parser", "Reply", "EventParser", "Stream", "Encoder") else ():
                assert member.startswith("_") or getattr(public, member).__doc__, (name, member)


@pytest.mark.parametrize("page", sorted(ROOT.glob("README*.md")), ids=lambda page: page.name)
def test_the_wire_in_the_readme_becomes_what_it_says(page):
    reply = dsse.parse(dict(blocks(page))["sse"])
    assert f'`"{reply.text}"`' in page.read_text(encoding="utf-8")
