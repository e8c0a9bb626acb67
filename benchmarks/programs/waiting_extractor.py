"""An extractor that keeps its worker busy without a core, so that one machine can stand for several."""

import time

from webcrawler import Extractor

SECONDS = 0.2  # long enough that eight workers' other work leaves a small machine mostly idle


class Waiting(Extractor):
    async def extract(self, response, bus, queue):
        began = time.time()
        time.sleep(SECONDS)
        await bus.push("busy", [began, time.time()])
