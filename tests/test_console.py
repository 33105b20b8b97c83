"""The command line's output arrives whole, or the exit code says that it did not."""

import json
import os
import subprocess
import sys

import pytest

import wire

pytestmark = pytest.mark.spawns
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX pipes")

ANSWER = "绿茶 tea " * 100_000  # many times what a pipe holds


@pytest.fixture(params=["1", ""], ids=["unbuffered", "buffered"])
def start(request):
    def start(*arguments, **options):
        environment = os.environ | {"PYTHONUNBUFFERED": request.param}
        return subprocess.Popen([sys.executable, "-m", "dsse", *arguments], env=environment, **options)

    return start


@pytest.fixture
def capture(tmp_path):
    (tmp_path / "long.sse").write_bytes(wire.snapshot(wire.answer(ANSWER)) + wire.FINISHED)
    return tmp_path / "long.sse"


def through_a_non_blocking_pipe(start, *arguments, stream):
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with open(reading, "rb", buffering=0) as pipe, start(*arguments, **{stream: writing}) as process:
        os.close(writing)
        output = b"".join(iter(lambda: pipe.read(64), b""))  # in sips, so that the pipe fills up
    return process.returncode, output.decode()


@posix_only
def test_text_waits_for_a_non_blocking_pipe(start, capture):
    code, output = through_a_non_blocking_pipe(start, "text", capture, stream="stdout")
    assert (code, len(output)) == (0, len(ANSWER))
    assert output == ANSWER


@posix_only
def test_json_waits_for_a_non_blocking_pipe(start, capture):
    code, output = through_a_non_blocking_pipe(start, "json", capture, stream="stdout")
    assert (code, len(json.loads(output)["text"])) == (0, len(ANSWER))


@posix_only
def test_warnings_wait_for_a_non_blocking_pipe(start):
    missing = ["x" * 10_000] * 20
    code, output = through_a_non_blocking_pipe(start, "text", *missing, stream="stderr")
    assert (code, output.count(f"dsse: {missing[0]}: "), output.count("\n")) == (1, 20, 20)


def test_a_reader_that_leaves_in_the_middle_of_a_write_is_noticed(start, capture):
    with start("json", capture, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        process.stdout.close()
    assert process.returncode == 141


def test_a_file_that_fills_up_in_the_middle_of_a_write_is_reported(start, capture, tmp_path):
    resource = pytest.importorskip("resource")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    with (
        open(tmp_path / "output", "wb") as output,
        start("json", capture, stdout=output, stderr=subprocess.PIPE, preexec_fn=limit_file_size) as process,
    ):
        assert b"cannot write the output" in process.stderr.read()
    assert process.returncode == 1
