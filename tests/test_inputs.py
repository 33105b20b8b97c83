"""The sources that need no network."""

import array
import asyncio
import gzip
import io
import mmap
import os
import tempfile
import typing
from types import SimpleNamespace
from unittest import mock

import pytest

import dsse
import wire
from dsse._inputs import AsyncSource, Chunk, SyncSource, open_async, open_sync
from wire import TEXT, WHOLE, text_of


async def arriving(*chunks):
    for chunk in chunks:
        yield chunk


SOURCES = {
    "bytes": lambda path: WHOLE,
    "str": lambda path: WHOLE.decode(),
    "bytearray": lambda path: bytearray(WHOLE),
    "array": lambda path: array.array("B", WHOLE),
    "strided view": lambda path: memoryview(bytes(byte for byte in WHOLE for _ in "12"))[::2],
    "path": lambda path: path,
    "BytesIO": lambda path: io.BytesIO(WHOLE),
    "StringIO": lambda path: io.StringIO(WHOLE.decode()),
    "gzip file": lambda path: gzip.open(io.BytesIO(gzip.compress(WHOLE))),  # noqa: SIM115
    "characters": lambda path: iter(WHOLE.decode()),
    "lines with their ends": lambda path: WHOLE.splitlines(keepends=True),
}


@pytest.fixture
def path(tmp_path):
    (tmp_path / "茶.sse").write_bytes(WHOLE)
    return tmp_path / "茶.sse"


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_every_source_gives_the_same_reply(make, path):
    assert dsse.parse(make(path)).to_dict() == dsse.parse(WHOLE).to_dict()
    assert text_of(dsse.stream(make(path))) == TEXT
    assert list(dsse.events(make(path))) == list(dsse.events(WHOLE))


@pytest.mark.parametrize("options", [{"mode": "rb"}, {"mode": "rb", "buffering": 0}, {"encoding": "utf-8"}])
def test_an_open_file_is_read_and_left_open(path, options):
    with open(path, **options) as file:
        assert dsse.parse(file, lines=True).text == TEXT
        assert not file.closed


@pytest.mark.parametrize("max_size", [0, 1], ids=["in memory", "on disk"])
@pytest.mark.parametrize("options", [{}, {"buffering": 0}, {"mode": "w+", "encoding": "utf-8"}], ids=str)
def test_a_spooled_file(options, max_size):
    with tempfile.SpooledTemporaryFile(max_size, **options) as file:
        file.write(WHOLE.decode() if "encoding" in options else WHOLE)
        file.seek(0)
        assert dsse.parse(file).text == TEXT


def test_a_file_class_that_only_implements_read():
    class OnlyRead(io.BufferedIOBase):
        read = io.BytesIO(WHOLE).read

    assert dsse.parse(OnlyRead()).text == TEXT


@pytest.mark.parametrize("options", [{"mode": "rb"}, {"mode": "rb", "buffering": 0}, {"encoding": "utf-8"}], ids=str)
@pytest.mark.parametrize("library", ["anyio", "trio"])
def test_an_async_file(path, library, options):
    library, trio = pytest.importorskip(library), pytest.importorskip("trio")

    async def main():
        async with await library.open_file(path, **options) as file:
            return await dsse.aparse(file)

    assert trio.run(main).text == TEXT


@pytest.mark.parametrize("options", [{}, {"mode": "w+", "encoding": "utf-8"}], ids=str)
def test_an_async_spooled_file(options):
    anyio = pytest.importorskip("anyio")
    if not hasattr(anyio, "SpooledTemporaryFile"):
        pytest.skip("needs anyio 4.9")

    async def main():
        async with anyio.SpooledTemporaryFile(**options) as file:
            await file.write(WHOLE.decode() if options else WHOLE)
            await file.seek(0)
            return await dsse.aparse(file)

    assert asyncio.run(main()).text == TEXT


@pytest.mark.parametrize("options", [{"mode": "rb"}, {"encoding": "utf-8"}], ids=str)
@pytest.mark.parametrize("library", ["anyio", "trio"])
def test_an_async_pipe_is_read_as_it_fills(library, options):
    library, trio = pytest.importorskip(library), pytest.importorskip("trio")

    async def first_delta(pipe):
        async with dsse.astream(library.wrap_file(pipe)) as stream:
            return await anext(stream)

    reading, writing = os.pipe()
    with open(reading, **options) as pipe, open(writing, "wb", buffering=0) as writer:
        writer.write(wire.ready())
        assert trio.run(first_delta, pipe).kind == "ready"


def test_a_mapping_can_be_closed_while_its_deltas_are_read(path):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapping:
        stream = dsse.stream(mapping)
        next(stream)
    assert text_of(stream) == TEXT


@pytest.mark.parametrize("options", [{"mode": "rb"}, {"encoding": "utf-8"}])
def test_a_pipe_is_read_as_it_fills(options):
    reading, writing = os.pipe()
    with open(reading, **options) as pipe, open(writing, "wb", buffering=0) as writer:
        writer.write(wire.ready())
        assert next(dsse.stream(pipe)).kind == "ready"


def test_a_file_that_dsse_opened_is_closed(path, monkeypatch):
    opened = []
    monkeypatch.setattr(
        "dsse._inputs.files.open", lambda *a, **k: opened.append(io.FileIO(path)) or opened[0], raising=False
    )
    with dsse.stream(path) as stream:
        next(stream)
    assert opened[0].closed


def test_an_asyncio_reader_may_hold_lines_past_its_own_limit():
    async def main():
        reader = asyncio.StreamReader()
        reader.feed_data(wire.snapshot(wire.answer("x" * 200_000)) + wire.FINISHED)
        reader.feed_eof()
        return await dsse.aparse(reader)

    assert len(asyncio.run(main()).text) == 200_000


def test_a_starlette_request_is_read_as_its_bytes_arrive():
    starlette = pytest.importorskip("starlette.requests")
    unsent = [wire.START, wire.REST]

    async def receive():
        return {"type": "http.request", "body": unsent.pop(0), "more_body": bool(unsent)}

    async def main():
        request = starlette.Request({"type": "http", "headers": [(b"content-type", b"text/event-stream")]}, receive)
        with pytest.raises(TypeError, match="use aparse"):
            dsse.parse(request)
        stream = dsse.astream(request)
        await anext(stream)
        assert unsent == [wire.REST]
        assert text_of([delta async for delta in stream]) == TEXT

    asyncio.run(main())


def test_the_wrong_kind_of_source_names_the_twin(path):
    for source in ([WHOLE], iter([WHOLE]), path, io.BytesIO(WHOLE)):
        with pytest.raises(TypeError, match="use parse, stream or events"):
            dsse.astream(source)
    with pytest.raises(TypeError, match="use aparse, astream or aevents"):
        dsse.stream(arriving(WHOLE))
    with pytest.raises(TypeError, match="got NoneType"):
        dsse.parse(None)
    with pytest.raises(TypeError, match="got a dict"):
        dsse.parse({"code": 1})
    with pytest.raises(TypeError, match="got int"):
        dsse.parse([1])


class AnswersWithItself:
    def __getattr__(self, name):
        return self

    def __call__(self, *args):
        return self


class LooksUpAttributes:
    def __getattr__(self, name):
        raise KeyError(name)


class OnlyLooksUp:
    def __getitem__(self, key):
        return ""


UNREADABLE = {
    "Mock": mock.Mock,
    "MagicMock": mock.MagicMock,
    "AsyncMock": mock.AsyncMock,
    "NonCallableMagicMock": mock.NonCallableMagicMock,
    "a mock with a status": lambda: mock.MagicMock(status_code=500),
    "a mock with a spec": lambda: mock.MagicMock(spec=["iter_content"]),
    "a mock of a file": lambda: mock.MagicMock(spec=io.BytesIO),
    "a chameleon": AnswersWithItself,
    "a failing __getattr__": LooksUpAttributes,
    "a lookup table": OnlyLooksUp,
    "a mapping": lambda: os.environ,
    "a class": lambda: io.BytesIO,
    "a number": lambda: 1,
    "read is data": lambda: SimpleNamespace(read=True),
    "read takes no size": lambda: SimpleNamespace(read=lambda: WHOLE),
    "read gives no bytes": lambda: SimpleNamespace(read=lambda size: 5, status=500),
    "curl is data": lambda: SimpleNamespace(curl="curl -X POST"),
    "iter_content is data": lambda: SimpleNamespace(iter_content=5),
    "iter_content gives no chunks": lambda: SimpleNamespace(iter_content=lambda: 5),
    "a response that was never sent": lambda: pytest.importorskip("requests").Response(),
}


@pytest.mark.parametrize("make", UNREADABLE.values(), ids=UNREADABLE)
def test_what_cannot_be_read_is_told_what_to_pass(make):
    with pytest.raises(TypeError, match=r"expected .*(body|bytes)"):
        dsse.parse(make())
    with pytest.raises(TypeError, match=r"expected .*(body|bytes)|use parse"):
        asyncio.run(dsse.aparse(make()))


def test_a_path_is_never_taken_for_a_file_descriptor(path):
    with open(path, "rb") as unrelated:

        class PathWithIndex:
            def __fspath__(self):
                return str(path)

            def __index__(self):
                return unrelated.fileno()

        assert dsse.parse(PathWithIndex()).text == TEXT
        assert unrelated.read() == WHOLE


def test_a_mock_with_a_spec_is_read_once_it_has_chunks():
    response = mock.MagicMock(spec=pytest.importorskip("httpx").Response)
    response.iter_bytes.return_value = [WHOLE]
    assert dsse.parse(response).text == TEXT


@pytest.mark.parametrize("method", ["iter_bytes", "aiter_bytes", "iter_content", "aiter_content"])
def test_a_wrapper_is_sync_or_async_by_what_it_returns(method):
    sync_wrapper = SimpleNamespace(**{method: lambda: [WHOLE]})
    async_wrapper = SimpleNamespace(**{method: lambda: arriving(WHOLE)})
    assert dsse.parse(sync_wrapper).text == asyncio.run(dsse.aparse(async_wrapper)).text == TEXT
    with pytest.raises(TypeError, match="use aparse"):
        dsse.stream(async_wrapper)
    with pytest.raises(TypeError, match="use parse"):
        dsse.astream(sync_wrapper)


@pytest.mark.parametrize(
    ("status", "http_status", "size"),
    [(200, 200, 70_000), (202, 202, 70_000), (302, 302, 65_536), (500, 500, 65_536), ("WIP", 0, 70_000)],
)
def test_the_status_is_handed_on_and_only_the_body_of_an_error_is_cut(status, http_status, size):
    async def joined(chunks):
        return b"".join([chunk async for chunk in chunks])

    response = SimpleNamespace(status=status, _content=b"x" * 70_000)
    intake = open_sync(response, lines=False)
    assert (intake.http_status, len(b"".join(intake.chunks))) == (http_status, size)
    intake = open_async(response, lines=False)
    assert (intake.http_status, len(asyncio.run(joined(intake.chunks)))) == (http_status, size)


def test_the_aliases_can_be_resolved_at_run_time():
    def annotated(chunk: "Chunk", source: "SyncSource | AsyncSource | None"): ...

    hints = typing.get_type_hints(annotated)
    assert bytes in typing.get_args(hints["chunk"])
    assert os.PathLike[str] in typing.get_args(hints["source"])
