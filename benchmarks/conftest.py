from functools import cache
from pathlib import Path
from time import perf_counter

import pytest

import dsse
from shapes import SHAPES, Sample


def pytest_addoption(parser):
    parser.addoption("--captures", type=Path, help="a folder of .sse captures to time beside the generated streams")


@cache
def load(shape):
    if shape in SHAPES:
        return SHAPES[shape]()
    reply = dsse.parse(shape, check=False)  # the hand-written loops are the second opinion
    return Sample(shape.read_bytes(), reply.thinking, reply.text)


def pytest_generate_tests(metafunc):
    if "every_shape" in metafunc.fixturenames:
        folder = metafunc.config.getoption("captures")
        captures = [path for path in sorted(folder.glob("*.sse")) if load(path).text] if folder else []
        metafunc.parametrize("every_shape", [*SHAPES, *captures], ids=lambda shape: getattr(shape, "name", shape))


@pytest.fixture
def sample_of():
    return load


@pytest.fixture
def race(benchmark):
    """Times contenders against each other: each takes a turn in every round, so that noise hits them alike."""

    def race(table, row, events, contenders):
        """Each contender is a function and the result that it must give."""
        seconds = {name: [] for name in contenders}

        def one_round():
            for name, (function, expected) in contenders.items():
                start = perf_counter()
                result = function()
                seconds[name].append(perf_counter() - start)
                assert result == expected, name

        benchmark.group = table
        benchmark(one_round)
        benchmark.extra_info.update(row=row, events=events, seconds=seconds)

    return race
