"""Builds or imports one benchmark without the workflow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vlb.benchmarks.sources import Sources
from vlb.config.base import validate
from vlb.config.benchmarks import RUN_KEYS, BenchmarkSettings, FoilBuild, Imported, PopeBuild
from vlb.errors import VlbError, did_you_mean
from vlb.records import BenchmarkInfo
from vlb.store.files import staged
from vlb.store.workspace import Workspace


def settings_from(values: Mapping[str, Any]) -> BenchmarkSettings:
    given = {key: value for key, value in values.items() if value is not None}
    match given.get("build"):
        case None:
            return validate(Imported, given)
        case "pope":
            return validate(PopeBuild, given)
        case "foil":
            return validate(FoilBuild, given)
        case other:
            raise VlbError(f"cannot build '{other}'; {did_you_mean(str(other), ('pope', 'foil'))}")


def write_alone(settings: BenchmarkSettings, out: Path) -> BenchmarkInfo:
    if settings.dataset not in (None, "demo") or getattr(settings, "needs_labels", False):
        raise VlbError(
            "downloads and unannotated photographs need the workflow, or 'vlb label' first"
        )
    if unused := settings.model_fields_set & RUN_KEYS:
        raise VlbError(f"'{min(unused)}' is not stored with a benchmark; it belongs in a config")
    if isinstance(settings, FoilBuild) and settings.miner and settings.miner.captioner:
        raise VlbError("miner.captioner names a model of a config, so it needs the workflow")
    with staged(out) as folder, Workspace.scratch(images=folder / "images") as workspace:
        return Sources(settings, workspace).write(folder)
