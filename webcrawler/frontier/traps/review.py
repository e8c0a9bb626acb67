"""When the queue has run dry: ask the site about the URLs that were cut, and tell `Traps` what it said."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from webcrawler.frontier.traps.comparison import Comparison
from webcrawler.frontier.traps.detector import Traps
from webcrawler.frontier.traps.probes import Cut, Probe, ProbeResult
from webcrawler.frontier.traps.series import LONGEST_SERIES, has_end, series_of
from webcrawler.web.url_shapes import pattern

# One trap can have thousands of series, such as a calendar for each room. Not all need asking about.
_MOST_ENDLESS_SERIES = 12


class Review:
    """`is_seen` tells whether the crawl knows a URL."""

    def __init__(self, traps: Traps, probe: Probe, is_seen: Callable[[str], bool]) -> None:
        self.redundant_parameters: set[str] = set()
        self._traps, self._probe, self._is_seen = traps, probe, is_seen

    async def run(self, cuts: Iterable[Cut]) -> set[str]:
        """The URLs to offer again: those that are cleared, and those whose plain form is to be crawled.

        Call it again when they have been dealt with, until it returns none.
        """
        traps = self._traps
        open_cuts = [cut for cut in cuts if hash(cut) not in traps.upheld]
        while open_cuts:
            again = [cut for cut in open_cuts if self._is_worth_offering(cut)]
            if again:
                # Their pages go first, since the remaining verdicts may depend on them.
                traps.upheld.update(hash(cut) for cut in again if traps.cuts(cut.url, cut.mark))
                return {cut.url for cut in again}
            if not await self._judge_parameters(open_cuts):
                spared = await self._judge_series(open_cuts)
                traps.upheld.update(hash(cut) for cut in open_cuts if cut.url not in spared)
                return spared
        return set()

    def _is_worth_offering(self, cut: Cut) -> bool:
        return self._traps.parameters.plain_form(cut.url) != cut.url or not self._traps.cuts(
            cut.url, cut.mark
        )

    async def _judge_parameters(self, cuts: list[Cut]) -> bool:
        """False if none was waiting for that."""
        parameters = self._traps.parameters
        held: defaultdict[tuple[str, str], list[Cut]] = defaultdict(list)
        for cut in cuts:
            for suspect in parameters.suspects(cut.url):
                held[suspect].append(cut)
        comparisons = {
            (key, name): Comparison(name, held[key, name], parameters, self._probe, self._is_seen)
            for key, name in sorted(held)
        }
        # A sorting is judged by whether its rows are known, so it waits for the pages that others hold up.
        first = [
            suspect for suspect, comparison in comparisons.items() if not comparison.looks_like_a_sorting
        ]
        for key, name in first or comparisons:
            if tested := await comparisons[key, name].run():
                parameters.found_redundant(key, name, tested)
                self.redundant_parameters.add(name)
            else:
                parameters.found_to_matter(key)
        return bool(held)

    async def _judge_series(self, cuts: list[Cut]) -> set[str]:
        """Returns the URLs of those that end."""
        state, memory = self._traps.state, self._traps.memory
        members: defaultdict[str, list[Cut]] = defaultdict(list)
        for cut in sorted(cuts):
            members[series_of(cut.url)].append(cut)
        spared: set[str] = set()
        for series, its_cuts in members.items():
            url = its_cuts[0].url
            is_judged = series in state.allowances or series in state.endless_series
            if is_judged or state.endless_in_a_row[pattern(url)] >= _MOST_ENDLESS_SERIES:
                continue
            earlier = state.first_repeats.get(memory.group(url))
            has_name = any(memory.has_name(cut.url) for cut in its_cuts)
            ends = await has_end(its_cuts, earlier, self._probe_plainly, has_name=has_name)
            if ends:
                state.allowances[series] = LONGEST_SERIES
                del state.endless_in_a_row[pattern(url)]
                spared.update(cut.url for cut in its_cuts)
            elif ends is not None:
                state.endless_series.add(series)
                state.endless_in_a_row[pattern(url)] += 1
        return spared

    async def _probe_plainly(self, url: str) -> ProbeResult | None:
        """With the links as the crawl follows them, since a site may link to a series only by variants."""
        answer = await self._probe(url)
        return answer and answer._replace(links=[*map(self._traps.parameters.plain_form, answer.links)])
