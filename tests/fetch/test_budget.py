import asyncio
import gzip
import resource

import pytest

from tests.fetch.fetching import raw, request, with_handler
from tests.sites import html, text
from webcrawler.fetch import budget

BODY = b"<p>" + b"a" * 2_000_000
ANSWERS = {
    "plain": text(BODY),
    "compressed": text(gzip.compress(BODY), headers={"Content-Encoding": "gzip"}),
    "sloppy": raw(b"no colon\r\n", BODY),
}


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(budget, "_BUDGET_BYTES", 3_000_000)


@pytest.mark.parametrize("answer", ANSWERS.values(), ids=ANSWERS)
def test_large_bodies_wait_for_those_in_hand_and_the_wait_is_no_timeout(serve, answer):
    site, in_hand, most = serve({"/": answer}), set(), []

    async def use(handler):
        async def visit(number):
            response = await handler.download_request(request(site.url(), {"download_timeout": 1.5}))
            in_hand.add(number)
            most.append(len(in_hand))
            await asyncio.sleep(0.3)
            in_hand.remove(number)
            return response.body == BODY

        return await asyncio.gather(*map(visit, range(14)))

    assert with_handler(use) == [True] * 14
    assert max(most) <= 3


def test_responses_that_are_kept_hold_up_no_small_page_and_no_large_one_for_good(serve, monkeypatch):
    monkeypatch.setattr(budget, "_LONGEST_HOLD_SECONDS", 1)
    site = serve({"/": ANSWERS["plain"], "/small": html()})

    async def use(handler):
        kept = [await handler.download_request(request(site.url())) for _ in range(2)]
        third = asyncio.create_task(handler.download_request(request(site.url())))
        await handler.download_request(request(site.url("/small")))
        return third.done(), [len(each.body) for each in [*kept, await third]]

    assert with_handler(use) == (False, [len(BODY)] * 3)


def test_connections_stay_within_the_limit_on_descriptors(serve, monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda kind: (72, 72))
    site, clients = serve({"/": html(delay=0.02)}), []
    site.verify_request = lambda connection, client: clients.append(client) or True

    async def use(handler):
        return await asyncio.gather(*(handler.download_request(request(site.url())) for _ in range(30)))

    assert [response.status for response in with_handler(use)] == [200] * 30
    assert len(clients) <= 4
