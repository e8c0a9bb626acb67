"""The Makefile, run in a scratch folder with stand-ins for the programs that it calls."""

import os
import shutil
from pathlib import Path

import pytest

MAKEFILE = Path(__file__).parents[1] / "Makefile"
NOT_A_SUB_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


@pytest.fixture
def make(cli):
    shutil.copy(MAKEFILE, cli.folder)
    (cli.folder / "requirements.txt").touch()
    return lambda *arguments: cli.spawn("make", *arguments, env=NOT_A_SUB_MAKE)


def script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture
def built_venv(make, tmp_path):
    script(tmp_path / ".venv/bin/pip", "exit 1")
    script(tmp_path / ".venv/bin/python", 'echo python "$@"')
    script(tmp_path / ".venv/bin/webcrawler", 'printf "%s %s" "$*" "$ROOT_URL"')
    (tmp_path / ".venv/.runtime").touch()
    (tmp_path / ".venv/.browser").touch()


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1/?a=1&b=2;c#top",
        'http://127.0.0.1/it\'s a "page"/100%25\\',
        "http://127.0.0.1/$HOME/$$/`touch ran`/$(shell touch ran)/$(",
    ],
)
def test_a_url_stays_text(make, built_venv, tmp_path, url):
    assert make("crawl", f"URL={url}").wait().stdout == f"crawl site {url}"
    assert not (tmp_path / "ran").exists()


def test_without_a_url_the_example_site_is_crawled(make, built_venv):
    assert make("crawl").wait().stdout == "python examples/demo.py\n"


@pytest.mark.parametrize(
    ("user_id", "works", "installs"),
    [(0, "true", "apt-get apt-get"), (1000, "true", "playwright"), (0, "false", "apt-get playwright " * 2)],
)
def test_a_missing_browser_is_installed_once_and_never_stops_the_crawl(
    built_venv, cli, tmp_path, user_id, works, installs
):
    (tmp_path / ".venv/.browser").unlink()
    script(tmp_path / "bin/id", f"echo {user_id}")
    script(tmp_path / "bin/apt-get", f"echo apt-get >> installs; {works}")
    script(tmp_path / ".venv/bin/playwright", f"echo playwright >> installs; {works}")
    environment = NOT_A_SUB_MAKE | {"PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    for _ in range(2):
        run = cli.spawn("make", "crawl", "BROWSERS=no-such-browser", env=environment).wait()
        assert run.stdout == "python examples/demo.py\n"
    assert (tmp_path / "installs").read_text().split() == installs.split()


@pytest.mark.parametrize(
    ("failing_check", "advice"),
    [("version_info", "needs Python 3.11 or later"), ("ensurepip", "python3-venv")],
)
def test_an_unfit_python_is_named_before_anything_is_built(make, tmp_path, failing_check, advice):
    script(tmp_path / "python", f'case "$*" in *{failing_check}*) exit 1;; esac')

    assert advice in make("crawl", "PYTHON=./python").wait(code=2).stderr.splitlines()[0]
    assert not (tmp_path / ".venv").exists()
