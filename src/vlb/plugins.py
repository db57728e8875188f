"""What installed packages add through entry points. docs/reference/python.md has the contracts."""

import inspect
from functools import cache
from importlib import metadata
from typing import Any, Literal, get_args

from vlb.errors import VlbError, did_you_mean, first_line

Group = Literal[
    "operators",
    "benchmarks",
    "builders",
    "readers",
    "datasets",
    "metrics",
    "editors",
    "backends",
    "drawn_kinds",
]


@cache
def _entry_points() -> list[metadata.EntryPoint]:
    """Each search reads every installed package, so all groups share one."""
    every = metadata.entry_points()
    return [point for name in get_args(Group) for point in every.select(group=f"vlb.{name}")]


@cache
def installed(group: Group) -> dict[str, metadata.EntryPoint]:
    return {point.name: point for point in _entry_points() if point.group == f"vlb.{group}"}


def _entry_point(group: Group, name: str) -> metadata.EntryPoint:
    if name not in installed(group):
        hint = did_you_mean(name, installed(group))
        raise VlbError(f"no installed package adds '{name}' to vlb.{group}; {hint}")
    return installed(group)[name]


@cache
def load(group: Group, name: str) -> Any:
    point = _entry_point(group, name)
    try:
        return point.load()
    except Exception as error:  # It is another package's code.
        raise VlbError(f"the plug-in '{name}' does not load: {first_line(error)}") from None


def create(group: Group, name: str, options: dict[str, Any]) -> Any:
    kind = load(group, name)
    try:
        inspect.signature(kind).bind(**options)
    except TypeError as error:
        raise VlbError(f"the options of the plug-in '{name}' do not fit it: {error}") from None
    return kind(**options)


def version(group: Group, name: str) -> str:
    """Identifies a plug-in in the cache, so a new version of its package runs afresh."""
    point = _entry_point(group, name)
    return f"{point.value} {point.dist.version if point.dist else ''}"


def versions() -> dict[str, str]:
    groups = get_args(Group)
    return {f"vlb.{g} {name}": version(g, name) for g in groups for name in sorted(installed(g))}
