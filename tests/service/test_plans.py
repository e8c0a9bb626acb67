"""What a request may ask for, and the form that asks it."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from pydantic import Field

from webcrawler.options.arguments import Flag, Options
from webcrawler.service.arguments import ARGUMENTS, Argument
from webcrawler.service.folder_settings import save_list
from webcrawler.service.plans import Plan, Upload, scope_of
from webcrawler.service.refusals import BadRequest
from webcrawler.service.repeats import arguments_of, can_repeat, options_of, secrets_of
from webcrawler.service.ui.forms import FormData
from webcrawler.service.ui.start_form import FIELDS, form_of, in_form_words, plan_from
from webcrawler.store.reader import open_crawl

URL = "http://site.test/"
FORMAT_1 = Path(__file__).parents[1] / "store/format-1.db.gz"


def form(fields):
    data = FormData()
    data.update({name: text for name, text in fields.items() if text})
    return data


def test_the_form_has_every_argument_but_those_that_name_a_place_or_code():
    assert set(Options.model_fields) - set(FIELDS) == {"output", "extractors"}


def test_a_new_argument_is_known_by_its_type():
    class Later(Options):
        polite: Flag = Field(True, description="waits its turn")
        certificate: Path | None = None
        key: str = Field("", repr=False, description="a key, or @FILE")

    polite, certificate, key = (
        Argument.of(name, Later.model_fields[name]) for name in ("polite", "certificate", "key")
    )
    assert (polite.kind, polite.is_secret, certificate.kind, certificate.is_secret) == (
        "flag",
        False,
        "file",
        True,
    )
    assert (key.kind, key.is_secret, key.reads_at_file) == ("text", True, True)


@pytest.mark.parametrize("name", [*Options.model_fields, "LOG_FILE"])
def test_no_argument_reads_a_file_that_a_request_names(name, tmp_path):
    path = tmp_path / "private"
    for content in '{"marker": "marker"}', "http://marker.test/":
        path.write_text(content)
        for value in str(path), f"@{path}", f" @{path}":
            try:
                plan = Plan.parse({"root_url": URL, name: value})
            except BadRequest as refusal:
                assert "marker" not in refusal.detail
            else:
                assert name in ARGUMENTS
                assert "marker" not in repr((plan.start_url, dict(plan.options)))
                assert ARGUMENTS[name].kind != "file" or plan.uploads[name].text == value


def test_a_stored_crawl_fills_in_the_form_that_makes_it_again(tmp_path):
    typed = {"url": URL, "keywords": '["1,5", "tea"]', "scope": "any", "limit": "7", "stop_after": "2.5"}
    typed |= {
        "deny": r"\?a=1,2",
        "check": "assets,external",
        "sitemaps": "false",
        "whole_words": "false,true",
    }
    typed |= {"select": "price: .price::text\r\n\r\nsku: //b[@id='a:b']", "urls": "http://other.test/a"}
    plan = plan_from(form(typed))
    assert plan.options.select == {"price": ".price::text", "sku": "//b[@id='a:b']"}
    assert (plan.options.keywords, plan.options.sitemaps, plan.options.whole_words) == (
        ("1,5", "tea"),
        False,
        True,
    )

    assert not can_repeat(plan.public, tmp_path)
    save_list(tmp_path, plan.uploads["urls"])
    again = plan_from(form(form_of(arguments_of(plan.public, tmp_path))))
    assert scope_of(again.public) == scope_of(plan.public)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({}, "Bad site address: say where to start"),
        ({"urls": "http://a.test/\nnot a URL"}, "Bad list of URLs: line 2 of the text"),
        ({"urls": "http://ann:secret@a.test/"}, "Bad list of URLs: the list is saved"),
        ({"url": URL, "select": ".price::text"}, "Bad selectors: line 1 is not"),
        ({"url": URL, "select": "a: b\na: c"}, "Bad selectors: line 2 repeats"),
        ({"url": URL, "select": "price: .["}, "Bad selectors: in the field price"),
        ({"url": URL, "limit": "0"}, "Bad page limit:"),
    ],
)
def test_a_refusal_calls_the_field_by_its_label(fields, complaint):
    with pytest.raises(BadRequest) as refused:
        plan_from(form(fields))
    assert refused.value.detail.startswith(complaint)


def test_secrets_are_named_and_never_shown():
    plan = plan_from(
        form({"url": URL, "http_user": "ann", "http_password": "hunter2", "headers": "X-Key: hunter2"})
    )
    assert plan.secrets == ["root_url", "headers"]
    assert "hunter2" not in repr((plan, plan.public, form_of(plan.arguments | plan.uploads)))


def test_lists_of_one_site_share_a_folder_apart_from_its_whole_crawls():
    plans = [Plan.parse({"urls": Upload(f"{URL}{page}")}) for page in "ab"] + [Plan.parse({"root_url": URL})]
    assert [str(plan.default_folder) for plan in plans] == ["site.test_list", "site.test_list", "site.test"]


def test_a_crawl_of_format_1_is_known_to_have_had_a_password_by_its_shape(tmp_path):
    (tmp_path / "crawl.db").write_bytes(gzip.decompress(FORMAT_1.read_bytes()))
    with open_crawl(tmp_path) as crawl:
        assert can_repeat(crawl.options, tmp_path)
        assert secrets_of(options_of(crawl)) == []
    with closing(sqlite3.connect(tmp_path / "crawl.db")) as db, db:
        db.execute("UPDATE crawl SET shape = 'hashed with a password'")
    with open_crawl(tmp_path) as crawl:
        assert secrets_of(options_of(crawl)) == ["root_url"]


def test_advice_for_the_command_line_is_put_in_the_forms_words():
    advice = "Add -a hosts=a.test,b.test. Or widen -a within, or -a output=here."
    assert in_form_words(advice) == "Add “Hosts: a.test,b.test”. Or widen “Stay below”, or -a output=here."
