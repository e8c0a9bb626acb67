"""When the queue has run dry: ask the site about the URLs that were cut, and tell `Traps` what it said."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from webcrawler.frontier.traps.comparison import Comparison
from webcrawler.frontier.traps.detector import Traps
from webcrawler.frontier.traps.probes import Cut, Probe
from webcrawler.frontier.traps.series import LONGEST_SERIES, has_end, series_of
from webcrawler.web.url_shapes import pattern

# One trap can have thousands of series, such as a calendar for each room. Not all need asking about.
_MOST_ENDLESS_SERIES = 12


async def review(traps: Traps, cuts: Sequence[Cut], probe: Probe, is_seen: Callable[[str], bool]) -> set[str]:
    """Returns the names of the parameters that it found redundant.

    Afterwards, offer again each URL that `traps` no longer cuts, and the plain form of the others.
    """
    if not all(traps.cuts(cut.url, cut.mark) for cut in cuts):
        return set()  # the crawl has learnt better since, and those pages go first
    redundant = await _review_parameters(traps, cuts, probe, is_seen)
    repetitive = [
        cut for cut in cuts if not traps.parameters.holds(cut.url) and traps.is_repetitive(cut.url, cut.mark)
    ]
    await _review_series(traps, repetitive, probe)
    return redundant


async def _review_parameters(
    traps: Traps, cuts: Sequence[Cut], probe: Probe, is_seen: Callable[[str], bool]
) -> set[str]:
    held: defaultdict[tuple[str, str], list[Cut]] = defaultdict(list)
    for cut in cuts:
        for suspect in traps.parameters.suspects(cut.url):
            held[suspect].append(cut)
    comparisons = {
        (key, name): Comparison(name, held[key, name], traps.parameters, probe, is_seen)
        for key, name in sorted(held)
    }
    # A sorting is judged by whether its rows are known, so it waits for the pages that the others hold up.
    first = [suspect for suspect, comparison in comparisons.items() if not comparison.looks_like_a_sorting]
    redundant = set()
    for key, name in first or comparisons:
        if tested := await comparisons[key, name].run():
            traps.parameters.found_redundant(key, name, tested)
            redundant.add(name)
        else:
            traps.parameters.found_to_matter(key)
    return redundant


async def _review_series(traps: Traps, cuts: Sequence[Cut], probe: Probe) -> None:
    state = traps.state
    unjudged: defaultdict[str, list[Cut]] = defaultdict(list)
    for cut in sorted(cuts):
        if (series := series_of(cut.url)) not in state.allowances:
            unjudged[series].append(cut)
    for series, members in unjudged.items():
        url = members[0].url
        if state.endless_series[pattern(url)] >= _MOST_ENDLESS_SERIES:
            continue
        earlier = state.first_repeats.get(traps.memory.group(url))
        ends = await has_end(members, earlier, probe, has_name=traps.memory.has_name(url))
        if ends is not None:
            state.allowances[series] = LONGEST_SERIES if ends else 0
            state.endless_series[pattern(url)] = 0 if ends else state.endless_series[pattern(url)] + 1
