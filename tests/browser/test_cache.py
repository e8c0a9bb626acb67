import asyncio
from concurrent.futures import ThreadPoolExecutor

from webcrawler.browser.cache import FileCache
from webcrawler.browser.calls import Call, Reply


def fetched_for(rounds, answer):
    """Which URLs are really fetched, when each round's are wanted at once."""
    fetched = []

    async def fetch(call):
        fetched.append(call.url)
        await asyncio.sleep(0)
        return answer

    async def ask():
        cache = FileCache(fetch)
        for urls in rounds:
            await asyncio.gather(*(cache.get(Call(url, "script", "page")) for url in urls))

    with ThreadPoolExecutor(1) as thread:  # pytest-twisted's loop has this one
        thread.submit(asyncio.run, ask()).result()
    return "".join(fetched)


def test_pages_share_one_request_for_a_file():
    assert fetched_for(["aab", "ab"], Reply(200, {}, b"")) == "ab"


def test_failures_and_no_store_are_not_kept():
    assert fetched_for("aa", Reply(500, {}, b"")) == "aa"
    assert fetched_for("aa", Reply(200, {"cache-control": "no-store"}, b"")) == "aa"


def test_the_least_recently_used_file_makes_room():
    assert fetched_for("abacab", Reply(200, {}, bytes(30_000_000))) == "abcb"
