"""The atheris harness. `make fuzz` builds dsse for it and runs it; its arguments are libFuzzer's."""

import logging
import random
import sys

import atheris

with atheris.instrument_imports(include=["dsse"]):
    import dsse.anthropic
    import dsse.openai  # noqa: F401

import invariants
import mutations


def mutate(data, max_size, seed):
    rng = random.Random(seed)
    kind = rng.random()
    if kind < 0.3:
        return atheris.Mutate(data, max_size)
    head = rng.randbytes(4) if kind < 0.5 or len(data) < 4 else data[:4]
    body = mutations.stream(rng) if kind > 0.95 else mutations.mutate(data[4:], rng)
    return (head + body)[:max_size]


if __name__ == "__main__":
    logging.getLogger("dsse").setLevel(logging.ERROR)
    atheris.Setup(sys.argv, invariants.check_everything, custom_mutator=mutate)
    atheris.Fuzz()
