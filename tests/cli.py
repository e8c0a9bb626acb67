"""The `webcrawler` command, run as a user runs it, in a scratch folder."""

import itertools
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if name not in ("ROOT_URL", "CONCURRENT", "SCRAPY_SETTINGS_MODULE")
    and not name.lower().endswith("_proxy")
}


class Process:
    def __init__(self, argv, folder, log, env=None, **popen):
        self.folder = folder
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                [str(word) for word in argv],
                cwd=folder,
                env=ENVIRONMENT | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
                **popen,
            )

    def wait(self, code=0, timeout=120):
        """Wait for the end, and check the exit code unless `code` is None."""
        self.popen.wait(timeout)
        assert code in (None, self.code), f"exit code {self.code}\n{self.stderr[-3000:]}"
        return self

    def failure(self):
        """Wait for the command to fail cleanly, and return the line that names the cause."""
        self.wait(None)
        assert self.code != 0, self.stderr
        assert "Traceback" not in self.stderr, self.stderr
        return self.stderr.splitlines()[-1]

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, signal.SIGKILL)
        self.popen.wait()

    @property
    def code(self):
        return self.popen.returncode

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def stderr(self):
        return self._err.read_text()

    @property
    def pages(self):
        """The feed's items by URL. No page may stand in it twice."""
        items = [json.loads(line) for line in (self.folder / "pages.jsonl").read_bytes().splitlines()]
        pages = {item["url"]: item for item in items}
        assert len(pages) == len(items)
        return pages


class Cli:
    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self._numbers = itertools.count()

    def spawn(self, *argv, **options):
        """Start any program."""
        self.started.append(Process(argv, self.folder, self.folder / f".run{next(self._numbers)}", **options))
        return self.started[-1]

    def start(self, *argv, **options):
        return self.spawn(SCRIPTS / "webcrawler", *argv, **options)

    def run(self, *argv, code=0, **options):
        return self.start(*argv, **options).wait(code)

    def start_crawl(self, root_url=None, *, feed="pages.jsonl", env=None, preexec_fn=None, **options):
        """Start a crawl into `out`. Upper-case options are settings; the others are `-a` arguments."""
        argv = ["crawl", "site", "-O", feed]
        for name, value in ({"root_url": root_url, "output": "out"} | options).items():
            if value is not None:
                argv += ["-s" if name.isupper() else "-a", f"{name}={value}"]
        return self.start(*argv, env=env, preexec_fn=preexec_fn)

    def crawl(self, root_url=None, **options):
        return self.start_crawl(root_url, **options).wait()

    def json(self, name):
        return json.loads((self.folder / name).read_bytes())

    def result_files(self, output="out"):
        return {path.name: path.read_bytes() for path in (self.folder / output).glob("*.json")}
