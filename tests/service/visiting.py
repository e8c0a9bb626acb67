"""What a visitor of the web interface does, in Playwright's terms."""

from urllib.parse import urlencode

NARROW = {"width": 340, "height": 700}


def folder_of(site):
    return f"127.0.0.1_{site.port}"


def visit(page, service, screen, site, **query):
    page.goto(f"{service.origin}/ui/{screen}?{urlencode({'crawl': folder_of(site), **query})}")


def fill_form(page, service, url, **fields):
    """`fields` are by the names of the crawl's arguments. Their groups are unfolded first."""
    page.goto(f"{service.origin}/ui")
    page.get_by_label("Site address").fill(url)
    for name, value in fields.items():
        for summary in page.locator(f"details:not([open]):has(#{name}) summary").all():
            summary.click()
        page.locator(f"#{name}").fill(str(value))


def start(page, service, site, **fields):
    """Start a crawl from the form, and return its card."""
    fill_form(page, service, site.url(), **fields)
    with page.expect_navigation():
        press(page, "Start crawl")
    return card_of(page, site)


def card_of(page, site):
    return page.locator("#jobs > section", has_text=site.url()).first


def rows_of(page, site):
    return page.locator(".crawls > li", has_text=f"127.0.0.1:{site.port}")


def press(within, label):
    within.get_by_role("button", name=label, exact=True).click()


def follow(within, label):
    within.get_by_role("link", name=label).first.click()


def spill(page):
    """How far any card, or the page itself, sticks out of the window."""
    return page.evaluate("""() => Math.max(
        document.documentElement.scrollWidth - innerWidth,
        ...[...document.querySelectorAll('.card:not(.scrolls), .notice')]
            .map(box => box.scrollWidth - box.clientWidth))""")
