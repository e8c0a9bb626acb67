import pickle

from tests.fetch.fetching import run
from tests.sites import text
from webcrawler.fetch.fetcher import Fetcher
from webcrawler.fetch.guard import AddressGuard
from webcrawler.fetch.request import FetchRequest, FetchSettings


def test_the_fetcher_works_alone_on_records_that_can_be_pickled(serve):
    asking = FetchRequest(serve({"/": text("tea")}).url(), {b"Accept": [b"text/plain"]})

    async def use():
        fetcher = Fetcher(AddressGuard(["127.0.0.1"]), FetchSettings())
        try:
            return await fetcher.fetch(pickle.loads(pickle.dumps(asking)))
        finally:
            fetcher.close()

    fetched = pickle.loads(pickle.dumps(run(use())))
    assert (fetched.status, fetched.body, fetched.headers[b"Content-Length"]) == (200, b"tea", [b"3"])
