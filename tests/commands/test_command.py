import pytest

from tests.cli import SCRIPTS
from tests.reports.written import page, write_crawl
from webcrawler.cli.command import CANNOT_ANSWER


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("search nowhere tea", "There is no folder nowhere. Name the folder"),
        ("export . pages", "holds no crawl. Make one"),
        ("diff out", "only one crawl. Run the same crawl again"),
        ("diff", "required: FOLDER"),
        ("search out tea --jsno", "--jsno"),
        ("search out", "Say what to search for"),
        ("export out page", "Choose from: pages, links"),
        ("export out pages --json", "These are: structured, markdown"),
        ("export out keywords", "-a keywords="),
        ("export out pages -o out/crawl.db", "is the crawl itself"),
        ("export out pages -o nowhere/pages.csv", "Cannot write nowhere/pages.csv"),
    ],
)
def test_a_mistake_gets_one_line_and_an_exit_code_that_is_no_answer(cli, typed, advice):
    write_crawl(cli.folder / "out", [page("/")])
    process = cli.run(*typed.split(), code=CANNOT_ANSWER)
    [line] = process.stderr.splitlines()
    assert advice in line
    assert process.stdout == ""


@pytest.mark.parametrize(
    ("typed", "code", "stderr"),
    [
        ("export out pages | head -1", 0, ""),
        ("search out tea --limit 0 | head -1", 0, ""),
        ("export out pages >/dev/full", CANNOT_ANSWER, "Cannot write the answer: No space left on device.\n"),
    ],
)
def test_a_reader_that_leaves_is_no_failure_and_a_full_disk_is_one(cli, typed, code, stderr):
    write_crawl(cli.folder / "out", [page(f"/{n}/{'long' * 200}", body="tea") for n in range(200)])
    process = cli.spawn("bash", "-o", "pipefail", "-c", f"{SCRIPTS / 'webcrawler'} {typed}").wait(code)
    assert process.stderr == stderr
