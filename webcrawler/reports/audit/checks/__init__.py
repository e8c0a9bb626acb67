"""Every check. A module in this folder registers its own with `registry.check` or `registry.page_check`."""

from collections.abc import Collection, Iterator
from importlib import import_module
from pkgutil import iter_modules

from webcrawler.errors import CrawlError
from webcrawler.reports.audit.registry import REGISTERED, Check, Group, Severity

# Among equals, the checks of the module that is named after their group come first.
for _module in sorted(iter_modules(__path__), key=lambda module: module.name not in list(Group)):
    import_module(f"{__name__}.{_module.name}")


def _rank(check: Check) -> tuple[int, int, bool]:
    return list(Severity).index(check.severity), list(Group).index(check.group), not check.default


#: By kind, worst first.
CHECKS = {check.kind: check for check in sorted(REGISTERED, key=_rank)}
DEFAULT_KINDS = frozenset(kind for kind, check in CHECKS.items() if check.default)
#: The kinds that give exit code 1 unless `--fail-on` says otherwise.
FAILING_KINDS = frozenset(kind for kind in DEFAULT_KINDS if CHECKS[kind].severity == Severity.ERROR)


def parse_kinds(text: str, option: str, **words: Collection[str]) -> set[str]:
    """The kinds that a list of groups, kinds and `words` names. Raises CrawlError."""
    groups = {group.value: [kind for kind in CHECKS if CHECKS[kind].group == group] for group in Group}
    known = words | groups | {kind: [kind] for kind in CHECKS}
    names = text.lower().replace(",", " ").split()
    for name in names or [""]:
        if name not in known:
            raise CrawlError(f"Bad {option}: “{name}” is no group or kind. Use {', '.join(known)}.")
    return {kind for name in names for kind in known[name]}


def manual_tables() -> Iterator[str]:
    """The lines that docs/audit.md has about the checks."""
    for group in Group:
        yield from (f"### `{group}`", "", "| kind | severity | finding | why it matters | fix |")
        yield "| --- | --- | --- | --- | --- |"
        for check in CHECKS.values():
            if check.group == group:
                kind = f"`{check.kind}`{' •' if check.default else ''}"
                yield f"| {kind} | {check.severity} | {check.finds} | {check.why} | {check.fix} |"
        yield ""
