import pytest

from tests.cluster.dasks import Dask


@pytest.fixture(scope="session")
def dask(tmp_path_factory):
    """Two workers that no test harms. They log every message that they get."""
    dask = Dask(tmp_path_factory.mktemp("dask"))
    try:
        dask.add_workers("a", "b", DASK_LOGGING__DISTRIBUTED="debug")
        yield dask
    finally:
        dask.close()
