import json

import pytest

from tests.auditing import titled
from tests.sites import Answer, text

BASE = "https://tea.example/docs/"


def build(cli, files):
    for name, markup in files.items():
        (cli.folder / "public" / name).parent.mkdir(parents=True, exist_ok=True)
        (cli.folder / "public" / name).write_text(markup)


def places(answer):
    return {
        (each["kind"], each["url"]): [f"{at['file']}:{at['line']}" for at in each.get("locations", [])]
        for each in answer["findings"]
    }


def test_a_folder_is_checked_as_it_would_be_served_and_nothing_is_left(cli, serve):
    other = serve({}, "127.0.0.2")
    home = f"""<title>Home</title><a href=guide/#brew>1</a><a href=about>2</a><a href=about.html>3</a>
        <a href="{BASE}guide/index.html#lost">4</a><a href="{other.url()}">5</a><a href=/elsewhere>6</a>
        <img alt="" src="{other.url("/a.png")}">
        <form action="http://tea.example/"></form>"""
    entries = "".join(f"<url><loc>{BASE}{path}</loc></url>" for path in ("about", "unlinked"))
    build(
        cli,
        {
            "index.html": home,
            "about.html": '<title>A</title>\n<img alt srcset="a.png, b.png 2x">\n<a rel=nofollow href=gone>',
            "a.png": "",
            "guide/index.html": "<title>Guide</title><h1 id=brew>Brew</h1>",
            "unlinked.html": f"<title>B</title>\n\n<a href={BASE}gone>1</a>\n<a href=gone><img src=a.png>",
            "old.html": '<meta http-equiv=refresh content="0; url=lost.html">',
            "robots.txt": "User-agent: *\nDisallow: /",
            "sitemap.xml": f"<urlset>{entries}</urlset>",
        },
    )
    (scratch := cli.folder / "scratch").mkdir()
    checks = "default,missing_alt,link_to_redirect,bad_sitemap_entry,security"
    command = "linkcheck", "public", "--base-url", BASE.rstrip("/"), "--checks", checks
    printed = cli.run(*command, "--json", code=1, env={"TMPDIR": str(scratch)}).stdout
    assert places(json.loads(printed)) == {
        ("broken_link", f"{BASE}gone"): [
            "public/about.html:3",
            "public/unlinked.html:3",
            "public/unlinked.html:4",
        ],
        ("broken_link", f"{BASE}b.png"): ["public/about.html:2"],
        ("broken_link", f"{BASE}old.html"): ["public/old.html:1"],
        ("broken_anchor", f"{BASE}guide/index.html#lost"): ["public/index.html:2"],
        ("missing_alt", f"{BASE}unlinked.html"): ["public/unlinked.html:4"],
        ("orphan", f"{BASE}unlinked"): ["public/unlinked.html:1"],
        ("mixed_content", BASE): ["public/index.html:3"],
        ("insecure_form", BASE): ["public/index.html:4"],
    }
    assert json.loads(printed)["unchecked"] == 3
    assert (other.log, list(scratch.iterdir()), (cli.folder / "crawls").exists()) == ([], [], False)

    (cli.folder / "known.json").write_text(printed)
    build(cli, {"new.html": "<title>New</title><a href=gone>1</a><a href=#nowhere>2</a>"})
    shown = cli.run(*command, "--baseline", "known.json", "--output", "kept", code=1).stdout
    assert "in public/new.html:1\n\nFound 1 error, besides 8 findings in the baseline." in shown
    assert (cli.folder / "kept/crawl.db").exists()


def test_external_tests_other_sites_and_their_anchors(cli, serve):
    scripted = Answer('<p id="user-content-usage">Tea<script>tabs = ["prices"]</script>')
    other = serve(
        {"/": titled("Other", text="<i id=here></i>"), "/app": scripted, "/notes": text("tea")}, "127.0.0.2"
    )
    targets = "/#here", "/#lost", "/gone", "/app#usage", "/app#prices", "/notes#line"
    links = "\n".join(f'<a href="{url}">x</a>' for url in [*other.urls(*targets), "/missing", "/api"])
    build(cli, {"index.html": f"<title>Home</title>{links}"})
    assert places(
        json.loads(
            cli.run("linkcheck", "public", "--external", "--ignore", "^/api|^https", "--json", code=1).stdout
        )
    ) == {
        ("broken_anchor", other.url("/#lost")): ["public/index.html:2"],
        ("broken_link", other.url("/gone")): ["public/index.html:3"],
        ("broken_link", "/missing"): ["public/index.html:7"],
    }


def test_a_site_is_checked_whole_but_no_other_is_asked(cli, serve):
    other = serve({}, "127.0.0.2")
    markup = "<a rel=nofollow href=/missing>x</a><a rel=nofollow href=/edit>x</a>"
    markup += f'<img src="{other.url("/a.png")}">'
    site = serve({"/": titled("Home", other.url(), text=markup), "/edit": titled("Edit")})
    shown = cli.run("linkcheck", site.url(), code=1).stdout
    assert f"{site.url('/missing')}  answered 404" in shown
    assert "2 linked URLs went untested (2 offsite)." in shown
    assert "the links on 1 page behind nofollow" in shown
    assert other.log == []


@pytest.mark.parametrize(
    ("arguments", "named"),
    [(["docs/html"], "no folder"), (["."], "no HTML"), ([".", "--base-url", "/docs/"], "--base-url")],
)
def test_a_bad_target_ends_in_one_line(cli, arguments, named):
    [line] = cli.run("linkcheck", *arguments, code=3).stderr.splitlines()
    assert named in line


def test_an_address_in_css_is_tested_and_found_on_its_line(cli):
    home = """<title>Home</title><link rel=stylesheet href=a.css>
        <p style="background: url(paper.png)">Tea"""
    build(cli, {"index.html": home, "a.css": "a {}\n\nb { background: url(img/leaf.png) }"})
    assert places(json.loads(cli.run("linkcheck", "public", "--json", code=1).stdout)) == {
        ("broken_link", "/img/leaf.png"): ["public/a.css:3"],
        ("broken_link", "/paper.png"): ["public/index.html:2"],
    }


def test_what_a_style_sheet_or_an_inline_frame_loads_over_http_is_mixed_content(cli, serve):
    other = serve({}, "127.0.0.2")
    upgrading = "<meta http-equiv=Content-Security-Policy content=upgrade-insecure-requests>"
    form = f"<form action={other.url('/send')}></form>"
    files = {
        "index.html": "<link rel=stylesheet href=a.css>",
        "frame.html": f"""<iframe srcdoc="<img src={other.url("/cup.png")}>"></iframe>{form}""",
        "upgraded.html": f"{upgrading}<link rel=stylesheet href=a.css>{form}",
        "a.css": f"@import '{other.url('/b.css')}';",
    }
    build(cli, files)
    answer = cli.run("linkcheck", "public", "--base-url", BASE, "--checks", "security", "--json").stdout
    assert {(each["url"], each["detail"]) for each in json.loads(answer)["findings"]} == {
        (BASE, f"loads {other.url('/b.css')}"),
        (f"{BASE}frame.html", f"loads {other.url('/cup.png')}"),
        (f"{BASE}frame.html", f"a form is sent to {other.url('/send')}"),
    }
    assert not other.log


def test_a_page_that_only_links_to_itself_is_an_orphan_and_a_proof_of_ownership_is_no_page(cli):
    entries = "".join(f"<url><loc>{BASE}{path}</loc></url>" for path in ("", "self"))
    files = {
        "index.html": "<title>Home</title>",
        "self.html": "<title>Self</title><a href=self>Here</a>",
        "google0123456789abcdef.html": "google-site-verification: google0123456789abcdef.html",
        "sitemap.xml": f"<urlset>{entries}</urlset>",
    }
    build(cli, files)
    answer = cli.run("linkcheck", "public", "--base-url", BASE, "--checks", "default,indexing", "--json")
    assert list(places(json.loads(answer.stdout))) == [("orphan", f"{BASE}self")]


def test_each_style_sheet_that_loads_a_missing_file_is_named_with_the_line_that_does(cli):
    home = """<title>Home</title><link rel=stylesheet href=a.css><link rel=stylesheet href=css/b.css>
        <style>h1 { background: url(old-paper.png) }
        p { background: url(paper.png) }</style>"""
    first = "/* leaf.png */\na { background: url(big-leaf.png) }\nb { background: url(leaf.png) }"
    second = "a { background: url(leaf.png) }\nb { background: url('../leaf.png') }"
    pictures = dict.fromkeys(["big-leaf.png", "css/leaf.png", "old-paper.png"], "")
    build(cli, {"index.html": home, "a.css": first, "css/b.css": second, **pictures})
    assert places(json.loads(cli.run("linkcheck", "public", "--json", code=1).stdout)) == {
        ("broken_link", "/leaf.png"): ["public/a.css:3", "public/css/b.css:2"],
        ("broken_link", "/paper.png"): ["public/index.html:3"],
    }
