"""Digests of our own code, so that a change to it reruns jobs and sets cached results aside."""

import inspect
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

from vlb import registry
from vlb.hashing import code_digest, digest

_ROOT = Path(__file__).parent
# Parsing every file would add a second to each start, and the formatter keeps imports regular.
_IMPORT = re.compile(r"^\s*from (vlb[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_COMMENT_LINE = re.compile(r"^\s*#.*\n", re.MULTILINE)


@cache
def _file_of(module: str) -> Path | None:
    stem = _ROOT.joinpath(*module.split(".")[1:])
    return next((p for p in (stem / "__init__.py", stem.with_suffix(".py")) if p.is_file()), None)


@cache
def _imports_of(module: str) -> list[str]:
    """Also its package, and for the registry every module that can add to it."""
    names = [module.rpartition(".")[0] or module]
    for source, listed in _IMPORT.findall(source_of(module)[1]):
        names += [source, *(f"{source}.{name}" for name in re.findall(r"\w+", listed))]
    for package in registry.PACKAGES if module == registry.__name__ else ():
        names += [f"{package}.{p.stem}" for p in (_ROOT / package.partition(".")[2]).iterdir()]
    return [name for name in dict.fromkeys(names) if "__" not in name and _file_of(name)]


def modules_used_by(module: str, follows: Callable[[str, str], bool]) -> set[str]:
    """Through any number of imports. `follows` is given each importer and what it imports."""
    used, waiting = {module}, [module]
    while waiting:
        importer = waiting.pop()
        new = [
            name for name in _imports_of(importer) if name not in used and follows(importer, name)
        ]
        used.update(new)
        waiting += new
    return used


def source_of(module: str) -> tuple[Path, str]:
    """Its path within the package, and its text."""
    path = _file_of(module)
    assert path
    return path.relative_to(_ROOT), path.read_text("utf-8")


def modules_digest(modules: set[str]) -> str:
    """With the folders of templates and other data that lie beside them."""
    files = {path for name in modules if (path := _file_of(name))}
    folders = {
        folder
        for parent in {path.parent for path in files} - {_ROOT}
        for folder in parent.iterdir()
        if folder.is_dir() and folder.name != "__pycache__"
        if not (folder / "__init__.py").exists()
    }
    return digest(sorted(_file_digest(path) for path in files | folders))


@cache
def _file_digest(path: Path) -> str:
    return code_digest(path.relative_to(_ROOT).as_posix())


@cache
def behaviour_of(*functions: Callable[..., object]) -> str:
    """The digest of these functions and of every function, class and constant of ours that they
    name. Modules would be too coarse for results that take a night to compute."""
    parts: dict[str, str] = {}
    waiting = list(functions)
    while waiting:
        item = inspect.unwrap(_function_of(waiting.pop()))
        if (name := f"{item.__module__}.{item.__qualname__}") in parts:
            continue
        parts[name] = _COMMENT_LINE.sub("", inspect.getsource(item))
        members = vars(item).values() if isinstance(item, type) else [item]
        for function in map(_function_of, members):
            if isinstance(function, FunctionType) and function.__module__ == item.__module__:
                for key in set(_names_in(function.__code__)) & function.__globals__.keys():
                    value = function.__globals__[key]
                    if callable(value) and getattr(value, "__module__", "").startswith("vlb."):
                        waiting.append(value)
                    elif key.isupper():
                        parts[f"{item.__module__}.{key}"] = repr(value)
    return digest(parts)[:16]


def _function_of(member: Any) -> Any:
    """Also that of a property, cached or not."""
    return getattr(member, "func", getattr(member, "fget", member))


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
