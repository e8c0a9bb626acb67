import pytest

from webcrawler.web.document import Document
from webcrawler.web.shells import is_shell

SCRIPT = '<script type="module" src="/main.js"></script>'
PROSE = "Oolong is withered in the sun, bruised, and left to darken for a while before it is fired. " * 3
HEADER = '<header><a href="/">Shop</a><nav><a href="/a">Teas</a></nav></header>'
FOOTER = f"<footer><p>{PROSE}</p></footer>"

SHELLS = {
    "react": '<noscript>You need to enable JavaScript to run this app.</noscript><div id="root"></div>',
    "vue": '<div id="app"></div>',
    "vue template": '<div id="app"><h1>{{ title }}</h1><li v-for="t in teas">{{ t.name }}</li></div>',
    "angular": "<app-root>Loading…</app-root>",
    "angularjs": '<div ng-app="shop"><h1>Shop</h1><div ng-view></div></div>',
    "sveltekit": '<div style="display: contents"><script>import("/start.js")</script></div>',
    "next": f'<div id="__next"></div><script type="application/json">["{PROSE}"]</script>',
    "nuxt": '<div id="__nuxt"><div id="nuxt-loading"><div>Fetching teas</div></div></div>',
    "ember": "",
    "docsify": '<nav><a href="#/">EN</a></nav><div id="app">Please wait...</div>',
    "web component": f"{HEADER}<tea-list></tea-list>",
    "spinner": '<div id="root"><div class="spinner"><img src="/wait.gif"></div></div>',
    "notice": '<p>This site requires JavaScript.</p><div id="shop"></div>',
    "header and footer": f'{HEADER}<main><div id="root"></div></main>{FOOTER}',
    "divs around": f'<div class="header">Shop</div><div id="view"></div><div id="footer">{PROSE}</div>',
    "cookie banner": f'<div id="root"></div><div class="cookie-notice"><p>{PROSE}</p></div>',
    "data inside main": f'<main><div id="app"></div><script>var state = "{PROSE}"</script></main>',
    "heading and a waiting list": '<h1>Teas</h1><ul id="teas"><li>Loading teas…</li></ul>',
    "heading and a list that a script fills": """<h1>Teas</h1><div id="teas"></div>
        <script>document.getElementById("teas").innerHTML = list()</script>""",
    "an introduction and a list that a script loads": """<h1>Teas</h1><p>Our range.</p><div id="teas"></div>
        <script>fetch("/teas").then(show); more.onclick = () => teas.append(next())</script>""",
    "an introduction and a list in the script": """<h1>Teas</h1><p>Our range.</p><div id="teas"></div>
        <script>teas.innerHTML = "<a href=/oolong>Oolong</a>"</script>""",
}
PAGES = {
    "server-rendered react": f'<div id="root"><h1>Oolong</h1><p>{PROSE}</p></div>',
    "short server-rendered vue": '<div id="app"><h1>Hello</h1></div>',
    "short": "<p>Thanks!</p>",
    "links only": '<a href="/a"><img src="/a.png"></a>',
    "a picture": '<div id="app"><img src="/photo.jpg"></div>',
    "a form": '<form><input name="q"></form>',
    "navigation only": HEADER,
    "a widget beside prose": f'<div>{PROSE}</div><div id="root"></div>',
    "an empty place for adverts": '<h1>Contact</h1><div id="advert"></div><x-icon></x-icon>',
    "a notice beside content": "<noscript>Please enable JavaScript.</noscript><h1>Index</h1>",
    "about loading": "<h1>Loading data into tables</h1><p>See the manual.</p>",
    "declarative shadow root": '<tea-app><template shadowrootmode="open"><p>Oolong</p></template></tea-app>',
    "footnotes": """<h1>Moved</h1><div id="footnotes"><hr></div>
        <script>document.getElementById("footnotes").innerHTML += notes()</script>""",
    "an outline of its own headings": """<div id="outline"></div><h2>Brewing</h2><p>Use hot water.</p>
        <script>for (const each of document.querySelectorAll("h2")) outline.append(each.id)</script>""",
    "a box that is only emptied": """<h1>Brewing</h1><div id="hints"></div>
        <script>onload = () => { hints.innerHTML = '<hr>' }</script>""",
    "a calculator": """<p>Grams for a pot</p><input id="cups"><div id="answer"></div>
        <script>cups.addEventListener("input", () => { answer.innerHTML = cups.value * 3 })</script>""",
    "search results": """<h1>Search</h1><form><input name="q"></form><div id="search-results"></div>
        <script>fetch("/index.json").then(found => $("#search-results").append(found))</script>""",
    "deeply nested": "<div>" * 3000,
}


def verdict(markup):
    return is_shell(Document("http://a.test/", f"<!doctype html><body>{markup}".encode(), "text/html").tree)


@pytest.mark.parametrize("name", SHELLS)
def test_a_shell_is_recognised(name):
    assert verdict(SHELLS[name] + SCRIPT)


@pytest.mark.parametrize("name", PAGES)
def test_a_server_rendered_page_is_left_alone(name):
    assert not verdict(PAGES[name] + SCRIPT)


@pytest.mark.parametrize("script", ["", '<script type="application/ld+json">{}</script>'])
def test_without_a_script_to_run_nothing_is_a_shell(script):
    assert not verdict(f'<div id="root"></div>{script}')
