"""Finding the extractors that `-a extractors=` names."""

import inspect
import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from webcrawler.errors import CrawlError
from webcrawler.extract.extractor import Extractor


def load_extractors(names: Iterable[str]) -> list[Extractor]:
    """One instance of each class that is named, or that a named `.py` file defines. Raises CrawlError."""
    extractors = []
    for name in names:
        try:
            extractors += [
                kind() for kind in (_in_file(Path(name)) if name.endswith(".py") else [_named(name)])
            ]
        except Exception as error:  # the user's code may raise anything
            problem = error if isinstance(error, CrawlError) else f"{type(error).__name__}: {error}"
            raise CrawlError(f"Bad extractors: {name}: {problem}.") from None
    return extractors


def _in_file(path: Path) -> list[type[Extractor]]:
    module = _run_file(path.expanduser())
    kinds = [
        value
        for value in vars(module).values()
        if _is_extractor(value) and value.__module__ == module.__name__ and not inspect.isabstract(value)
    ]
    if not kinds:
        raise CrawlError("it defines no Extractor subclass with an extract method")
    return list(dict.fromkeys(kinds))


def _run_file(path: Path) -> ModuleType:
    spec = spec_from_file_location(f"webcrawler_extractors_{path.stem}", path)
    if not (path.is_file() and spec and spec.loader):
        raise CrawlError("there is no such file")
    sys.path.append(str(path.parent.absolute()))  # for the files beside it, as when Python runs it
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _named(dotted_path: str) -> type[Extractor]:
    module_name, _, class_name = dotted_path.rpartition(".")
    if not module_name:
        raise CrawlError("expected a .py file or a dotted path, such as shop.Heading")
    sys.path.append(str(Path.cwd()))  # a console script, unlike `python`, does not look here
    kind: type[Extractor] = getattr(import_module(module_name), class_name)
    if not _is_extractor(kind):
        raise CrawlError("it is not a subclass of Extractor")
    return kind


def _is_extractor(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, Extractor)
