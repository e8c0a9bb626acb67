"""Links whose extension is part of a page's name."""

import json

from tests.sites import Answer, html, moved

PICTURE = Answer(b"\xff\xd8", content_type="image/jpeg")


def test_pages_named_like_files_are_crawled_and_files_are_not(serve, cli):
    photos = [f"/photos/{n}.jpg" for n in range(30)]
    uploads = [f"/uploads/{n}/a.jpg" for n in range(40)]
    pages = {
        "/wiki/Node.js": html("/wiki/Vue.js"),
        "/wiki/Vue.js": html(),
        "/wiki/File:Pot.jpg": html(),
        "/mixed/a.png": html(),
        "/mixed/b.png": html(),
        "/no-head/Chart.js": lambda asked: html(status=405 if asked.method == "HEAD" else 200),
        "/twice/Ember.js": html(),
        "/next": html("/twice/Ember.js"),
    }
    others = {
        **dict.fromkeys([*photos, *uploads, "/wiki/logo.jpg", "/mixed/c.png"], PICTURE),
        "/gone/a.pdf": moved("/"),
        "/gone/a.zip": Answer("Not found", 404),
    }
    never = ["/wiki/Nofollow.js", "/wiki/Denied.js", "/secret/a.js"]
    nofollow = '<a rel=nofollow href="/wiki/Nofollow.js">a</a> <a rel=nofollow href="/twice/Ember.js">b</a>'
    hrefs = {*pages, *others, *never[1:]} - {"/wiki/Vue.js", "/twice/Ember.js"}
    robots = Answer("User-agent: *\nDisallow: /secret/", content_type="text/plain")
    site = serve({"/": html(*hrefs, text=nofollow), "/robots.txt": robots, ...: html()} | pages | others)

    assert set(cli.crawl(site.url(), deny="Denied").pages) == set(site.urls("/", *pages))
    asked = [(each.method, each.target) for each in site.log]
    assert {method for method, target in asked if target in others} == {"HEAD"}
    assert sum(target in photos for _, target in asked) == 2
    assert sum(target in uploads for _, target in asked) == 20
    assert [target for _, target in asked if target in never] == []
    assert ("HEAD", "/wiki/Vue.js") not in asked
    assert cli.json("out/result.json")["fin"] is True


def test_signed_in_such_a_link_is_not_asked_for_where_it_would_change_something(serve, cli):
    unsafe = ["/wiki/File:Pot.jpg?action=delete", "/files/7/delete/pot.jpg"]
    site = serve({"/": html("/wiki/File:Pot.jpg", *unsafe), ...: html()})
    crawl = cli.crawl(site.url(), headers=json.dumps({"Cookie": "id=1"}))
    assert set(crawl.pages) == set(site.urls("/", "/wiki/File:Pot.jpg"))
    assert not {each.target for each in site.log}.intersection(unsafe)
