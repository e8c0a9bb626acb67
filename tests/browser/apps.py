"""Pages that scripts build, and the processes that run them."""

import json

import psutil

from tests.sites import Answer


def app(script="", *, body='<div id="root"></div>', head="", **answer):
    return Answer(f"<!doctype html><title>App</title>{head}<body>{body}<script>{script}</script>", **answer)


def showing(markup, **options):
    return app(f"root.innerHTML = {json.dumps(markup)}", **options)


def loading(url, **options):
    """An app that shows what `url` answers."""
    return app(f'fetch("{url}").then(r => r.text()).then(text => {{ root.innerHTML = text }})', **options)


def javascript(source, **answer):
    return Answer(source, content_type="text/javascript", **answer)


def asked_for(site, target):
    return [asked for asked in site.log if asked.target == target]


def descendants(process):
    return psutil.Process(process.popen.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
