"""Finding the extractors that `-a extractors=` names."""

import inspect
import sys
from collections.abc import Iterable
from importlib import import_module
from importlib.machinery import SourceFileLoader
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
            extractors += [kind() for kind in (_in_file(Path(name)) if _is_path(name) else [_named(name)])]
        except Exception as error:  # the user's code may raise anything
            problem = error if isinstance(error, CrawlError) else f"{type(error).__name__}: {error}"
            raise CrawlError(f"Bad extractors: {name}: {problem}.") from None
    return extractors


def _is_path(name: str) -> bool:
    """Whether it is meant for a file, which may be missing, rather than for a class in a module."""
    is_dotted_path = all(map(str.isidentifier, name.split("."))) and not name.lower().endswith(".py")
    return not is_dotted_path or Path(name).is_file()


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
    if not path.is_file():
        raise CrawlError("it is a folder, not a .py file" if path.is_dir() else _no_such_file(path))
    if path.suffix.lower() != ".py":
        raise CrawlError("expected a file whose name ends with .py")
    name = f"webcrawler_extractors_{path.stem}"
    loader = SourceFileLoader(name, str(path))  # Python itself finds none for a name such as shop.PY
    spec = spec_from_file_location(name, path, loader=loader)
    assert spec
    sys.path.append(str(path.parent.absolute()))  # for the files beside it, as when Python runs it
    module = sys.modules[spec.name] = module_from_spec(spec)
    loader.exec_module(module)
    return module


def _no_such_file(path: Path) -> str:
    alike = [each for each in path.parent.glob("*") if each.name.lower() == path.name.lower()]
    return f"there is no such file, but there is {alike[0]}" if alike else "there is no such file"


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
