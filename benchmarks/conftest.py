import gc
import random
import time

import pytest


def pytest_addoption(parser):
    parser.addoption("--passes", type=int, default=7, help="how often each contender reads all its inputs")


@pytest.fixture
def race(benchmark, pytestconfig):
    """Times contenders against each other. They take turns, in a new order for each pass, so noise hits them alike."""

    def race(table, column, samples, contenders, *, units=None, clock=time.perf_counter):
        """Notes the seconds a sample, or for each of `units` in all the samples."""
        inputs = {name: list(map(contender.given, samples)) for name, contender in contenders.items()}
        seconds, rng = {name: [] for name in contenders}, random.Random(column)

        def verify(name, result, sample):
            if contenders[name].read(result) != contenders[name].expected(sample):
                pytest.fail(f"{name} gave a wrong result")

        def one_pass():
            for name, contender in rng.sample(list(contenders.items()), len(contenders)):
                gc.collect()
                start = clock()
                results = list(map(contender.run, inputs[name]))
                seconds[name].append((clock() - start) / (units or len(samples)))
                for sample in reversed(samples):
                    verify(name, results.pop(), sample)

        for name, contender in contenders.items():
            verify(name, contender.run(inputs[name][-1]), samples[-1])  # and pay for lazy imports
        gc.freeze()  # the collector runs, but not over the inputs
        benchmark.group = table
        benchmark.pedantic(one_pass, rounds=pytestconfig.getoption("passes"))
        benchmark.extra_info.update(column=column, seconds=seconds)
        gc.unfreeze()

    return race
