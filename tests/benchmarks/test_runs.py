from benchmarks.nginx import Hit
from benchmarks.process import Usage
from benchmarks.runs import Run, Series, in_turn


def run(*pages, seconds=1.0, failure=None):
    return Run(
        Usage(0, seconds, seconds, {0: 5e6}, failure), [Hit(0, 0, 1, f"host/{page}") for page in pages]
    )


def test_figures_are_medians():
    series = Series([run(seconds=1), run(seconds=9), run(seconds=2)])
    assert series.usage_cells() == ["3", "2.00", "2.00", "5"]


def test_as_many_pages_but_other_ones_do_not_count():
    complete, astray = Series([run("a", "b")]), Series([run("a", "b"), run("a", "c")])
    expected = complete[0].pages

    assert complete.pages_cell(expected) == "2"
    assert astray.pages_cell(expected) == "2 (**does not count**: 1 missing, such as /b)"
    assert astray.ratio_cell(complete, expected) == complete.ratio_cell(astray, expected) == ""


def test_a_page_fetched_twice_is_one_page():
    assert Series([run("a", "a")]).fault(2) == "1 missing"


def test_a_failed_run_does_not_count_even_with_every_page():
    assert Series([run("a", failure="exit code 1")]).fault(1) == "exit code 1"


def test_entrants_alternate_and_only_a_slow_peer_rests():
    order = []

    def entrant(name, seconds):
        return lambda: order.append(name) or run(seconds=seconds)

    entrants = {name: entrant(name, seconds) for name, seconds in [("ours", 99), ("slow", 99), ("quick", 1)]}
    in_turn(entrants, 2, may_rest=["slow", "quick"])

    assert order == ["ours", "slow", "quick", "ours", "quick"]
