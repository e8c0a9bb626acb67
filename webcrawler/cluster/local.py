"""`CLUSTER=local`: a scheduler and workers on loopback, until standard input ends.

Dask runs any code that it is sent, and other users of this machine can reach loopback. So it asks for a
certificate that is made for this crawl, and goes to the coordinator, with the address, on standard output.
"""

import os
import pickle
import sys

import dask.config
from distributed import LocalCluster

_ANY_PORT = "127.0.0.1:0"


def main() -> None:
    coordinator = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # for what extractors print
    no_web_pages: dict[str, list[str]] = {
        f"distributed.{each}.http.routes": [] for each in ("scheduler", "worker")
    }
    with (
        dask.config.set(no_web_pages),
        LocalCluster(
            n_workers=int(sys.argv[1]),
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": _ANY_PORT},
            silence_logs=100,
        ) as cluster,
    ):
        with coordinator:
            pickle.dump((cluster.scheduler_address, cluster.security), coordinator)
        sys.stdin.read()


if __name__ == "__main__":
    main()
