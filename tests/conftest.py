import socket

import pytest
from hypothesis import settings

from tests.cli import Cli
from tests.sites import Server

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def serve():
    """Start a Server for the test: `serve(routes, host="127.0.0.2")`."""
    servers = []

    def start(*args, **kwargs):
        servers.append(Server(*args, **kwargs))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


@pytest.fixture
def dead_url():
    """A URL that refuses connections. Its port stays bound, so no other test's server gets it."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.9", 0))
        yield f"http://127.0.0.9:{bound.getsockname()[1]}/"


@pytest.fixture
def cli(tmp_path):
    cli = Cli(tmp_path)
    yield cli
    for process in cli.started:
        if process.code is None:
            process.kill()
