import json
import shutil

import pytest

from tests.cli import SCRIPTS
from tests.members import Members
from tests.sites import Answer, html
from webcrawler.browser.chromium import find_chromium

# It stands in for the person: it signs in, and says when to press Enter.
BY_HAND = "<script>localStorage.token = 't1'; setTimeout(() => fetch('/done'), 500)</script>"


@pytest.mark.skipif(
    not (shutil.which("xvfb-run") and find_chromium(with_window=True)), reason="needs Xvfb and Chromium"
)
def test_a_session_made_by_hand_is_saved_for_its_owner_and_crawls(serve, cli):
    site = Members(serve, public={"/login": Answer(BY_HAND, headers={"Set-Cookie": "sid=s0; HttpOnly"})})
    press_enter = "(until [ -e done ]; do sleep 0.1; done; echo) | xvfb-run -a $0 login $1 -o state.json"
    site.server.routes["/done"] = lambda asked: (cli.folder / "done").touch() or html()
    # The window has a network, so it is given a proxy that is not there for all but loopback.
    env = {"http_proxy": "http://127.0.0.1:0", "https_proxy": "http://127.0.0.1:0"}
    run = cli.spawn("sh", "-c", press_enter, SCRIPTS / "webcrawler", site.url("/login"), env=env).wait()
    saved = cli.folder / "state.json"
    assert "Saved 1 cookie." in run.stdout
    assert saved.stat().st_mode & 0o777 == 0o600
    assert json.loads(saved.read_text())["origins"][0]["localStorage"] == [{"name": "token", "value": "t1"}]
    assert site.crawl(cli.folder / "out", cookies=saved) == site.whole


def test_without_a_screen_it_says_so_and_leaves_no_file(cli):
    run = cli.start("login", "a.invalid", "-o", "s.json", env={"DISPLAY": "", "WAYLAND_DISPLAY": ""})
    assert "no screen" in run.failure()
    assert not [*cli.folder.glob("*.json"), *cli.folder.glob(".login*")]
