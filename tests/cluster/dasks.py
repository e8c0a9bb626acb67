"""Real Dask processes on loopback, and crawls that use them from the test's own process."""

from tests.cli import SCRIPTS, Cli
from tests.sites import until, unused_port
from webcrawler import Crawler

ON_LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Dask:
    """A scheduler. Its processes have a folder of their own, and so none of the crawl's files."""

    def __init__(self, folder):
        self._cli, self.workers = Cli(folder), []
        port = unused_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.scheduler = self._cli.spawn(SCRIPTS / "dask", "scheduler", *ON_LOOPBACK, "--port", port)

    def add_workers(self, *names, **environment):
        """An extractor finds its worker's name in the environment, as WORKER_NAME."""
        argv = SCRIPTS / "dask", "worker", self.address, *ON_LOOPBACK, "--no-nanny", "--nthreads", 1
        new = [self._cli.spawn(*argv, env=environment | {"WORKER_NAME": name}) for name in names]
        until(lambda: all("Registered to" in worker.stderr for worker in new), 90)
        self.workers += new
        return new

    def close(self):
        for process in self._cli.started:
            process.kill()


def crawl(folder, url, *, bus=None, extractors=(), **options):
    """Returns the result files. Upper-case options are settings."""
    settings = {name: options.pop(name) for name in list(options) if name.isupper()}
    Crawler(bus, extractors, settings=settings, root_url=url, output=folder, **options).run()
    files = {path.name: path.read_bytes() for path in folder.glob("*.json")}
    assert files
    return files
