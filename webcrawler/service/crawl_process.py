"""A crawl's process: Scrapy's command line, which takes the service's wishes on standard input.

A line asks it to drain its queue. The end of input interrupts it, so no crawl outlives the service,
however that ends.
"""

import os
import signal
import sys
import threading
import time


def _obey_service() -> None:
    while os.read(sys.stdin.fileno(), 1):
        threading.Thread(target=_ask_to_drain, daemon=True).start()
    # Before Scrapy has its handler, this ends the process outright, which the store is built to survive.
    os.kill(os.getpid(), signal.SIGTERM)


def _ask_to_drain() -> None:
    """Again and again, as a crawl that is still starting does not hear it."""
    while True:
        os.kill(os.getpid(), signal.SIGUSR1)
        time.sleep(0.05)


def main() -> None:
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    threading.Thread(target=_obey_service, daemon=True).start()
    from scrapy.cmdline import execute  # slow to load, and an interruption should not wait for that

    execute()


if __name__ == "__main__":
    main()
