"""The package as pip installs it, away from the source tree."""

import shutil
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from tests.sites import branching, until, unused_port

PROJECT = Path(__file__).parents[2]


def test_the_wheel_crawls_audits_and_serves_from_any_folder(cli, serve):
    source, venv = cli.folder / "source", cli.folder / "venv"
    shutil.copytree(PROJECT / "webcrawler", source / "webcrawler")
    for name in "pyproject.toml", "README.md":
        shutil.copy(PROJECT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    cli.spawn(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", source).wait()
    cli.spawn(sys.executable, "-m", "venv", "--without-pip", venv).wait()
    [wheel] = (cli.folder / "dist").iterdir()
    cli.spawn(*pip, "--python", venv, "install", "--no-deps", "--no-index", wheel).wait()
    shutil.rmtree(source)
    # The requirements are borrowed, to need no network. That does not bring the editable install along.
    [packages] = venv.glob("lib/*/site-packages")
    (packages / "requirements.pth").write_text(sysconfig.get_path("purelib"))

    webcrawler, site, port = venv / "bin/webcrawler", serve(branching(5)), unused_port()
    where = (
        cli.spawn(venv / "bin/python", "-c", "import webcrawler; print(webcrawler.__file__)").wait().stdout
    )
    assert where.startswith(str(packages))
    cli.spawn(webcrawler, "crawl", "site", "-a", f"root_url={site.url()}").wait()
    cli.spawn(webcrawler, "audit", f"crawls/127.0.0.1_{site.port}", "--html", "report.html").wait()
    assert site.url("/n/4") in (cli.folder / "report.html").read_text()

    def interface():
        with (
            suppress(OSError),
            build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/ui") as response,
        ):
            return response.read().decode()

    cli.spawn(webcrawler, "serve", "--port", port)
    assert str(site.port) in until(interface)
