import pytest

from tests.service.client import Client


@pytest.fixture
def service(cli):
    return Client(cli)
