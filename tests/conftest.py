import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from hypothesis import HealthCheck, settings

from server import Server

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=300, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1,localhost"


def pytest_collection_modifyitems(items):
    for item in items:
        if "replay" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.spawns)


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.fixture
def replay(tmp_path):
    """Starts `dsse replay` on the given bodies, and returns its address."""

    @contextmanager
    def running(bodies, options):
        files = [tmp_path / f"replayed-{n}.sse" for n in range(len(bodies))]
        for file, body in zip(files, bodies, strict=True):
            file.write_bytes(body)
        command = [sys.executable, "-m", "dsse", "replay", "--port", "0", *options, *files]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, cwd=tmp_path) as process:
            try:
                yield process.stdout.readline().decode().strip()
            finally:
                process.kill()

    with ExitStack() as stack:
        yield lambda *bodies, options=(): stack.enter_context(running(bodies, options))
