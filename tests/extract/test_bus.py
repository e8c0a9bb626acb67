import asyncio
from dataclasses import dataclass
from decimal import Decimal

import pytest

from webcrawler import DataBus, Datagram
from webcrawler.extract.current import CurrentPage, current_page


def push_from_page(bus, topic, value):
    page = CurrentPage("http://site.test/", feed=print)

    async def push():
        current_page.set(page)
        await bus.push(topic, value)

    asyncio.run(push())
    return page.pushed


def test_push_returns_after_plain_and_async_listeners_of_its_topic():
    bus, heard = DataBus(), []

    async def slow(datagram):
        await asyncio.sleep(0.01)
        heard.append(("slow", datagram))

    bus.listen("price", slow)
    bus.listen("price", lambda datagram: heard.append(("plain", datagram)))
    bus.listen("name", heard.append)
    push_from_page(bus, "price", 3)
    datagram = Datagram("price", "http://site.test/", 3)
    assert heard == [("slow", datagram), ("plain", datagram)]


def test_a_failing_listener_raises_in_the_pusher_after_the_others_ran():
    bus, heard = DataBus(), []
    bus.listen("price", lambda datagram: 1 / 0)
    bus.listen("price", heard.append)
    with pytest.raises(ZeroDivisionError):
        push_from_page(bus, "price", 3)
    assert len(heard) == 1


def test_the_page_gets_a_json_copy_with_no_listener_at_all():
    @dataclass
    class Offer:
        price: Decimal
        tags: set

    value = {1: Offer(Decimal("2.50"), {"green"})}
    assert push_from_page(DataBus(), "offer", value) == [
        ("offer", {"1": {"price": "2.50", "tags": ["green"]}})
    ]
