"""The config that `vlb eval` writes for its command line, and the extractor of `vlb score`."""

import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import yaml

from vlb.config.base import Settings, validate
from vlb.config.loading import parse_setting
from vlb.config.models import AnyChatModel, ChatModel
from vlb.config.root import Config
from vlb.errors import VlbError, did_you_mean, located
from vlb.hashing import digest
from vlb.models.gpus import find_program, read_driver
from vlb.registry import DATASETS
from vlb.store.files import write_bytes

CONFIG = "config.yaml"
Section = dict[str, Any]
_FORMATS = {f".{name}": name for name in ("csv", "tsv", "jsonl", "parquet", "xlsx")}
_FORMATS[".json"] = "jsonl"


def model_section(model: str, backend: str | None, base_url: str | None) -> tuple[Section, str]:
    """Also returns why it has that back end."""
    section: Section = {"model": model, **({"base_url": base_url} if base_url else {})}
    if backend:
        reason = "--backend names it"
    elif base_url:
        backend, reason = "openai", "--base-url names a server"
    else:
        backend, reason = _local_backend()
    if backend == "vllm" and not _has_gpu():
        section["gpus"] = 0
    if backend == "openai" and not base_url:
        section["api_key_env"] = "OPENAI_API_KEY"
    return {"backend": backend, **section}, reason


class _Extractor(Settings):
    extractor: AnyChatModel


def extractor_settings(model: str, backend: str | None, base_url: str | None) -> ChatModel:
    section, _ = model_section(model, backend, base_url)
    return validate(_Extractor, {"extractor": section}).extractor


def _has_gpu() -> bool:
    driver = read_driver()
    return bool(driver and driver.gpus)


def _local_backend() -> tuple[str, str]:
    has_gpu = _has_gpu()
    if has_gpu:
        with suppress(VlbError):
            return "vllm", f"there is a GPU, and vLLM is at {find_program('vllm')}"
    if not find_spec("transformers"):
        raise VlbError(
            "nothing here can run a model: install vlb with its extra [models], or name a server "
            "with --base-url"
        )
    return "transformers", "vLLM is not installed" if has_gpu else "there is no NVIDIA GPU"


def quick_config(
    model: Section,
    benchmarks: Sequence[str],
    limit: int | None,
    variants: str | None,
    settings: Sequence[str],
) -> Section:
    """Returns a valid config, whose paths are absolute. `settings` are those of --set."""
    sections: Section = {}
    for word in dict.fromkeys(benchmarks):
        name = _name(Path(word).stem)
        if name in sections:
            raise VlbError(f"two benchmarks would be called '{name}'; rename one of the files")
        sections[name] = _source(word) | ({"questions": limit} if limit else {})
    config: Section = {"benchmarks": sections, "models": {_name(model["model"]): model}}
    config |= {"variants": variants} if variants else {}
    for key, value in map(parse_setting, settings):
        first, *rest = key.split(".")
        named = {"model": [model], "benchmark": list(sections.values())}.get(first)
        with located(f"--set {key}"):
            for section in named or [config]:
                _set(section, rest if named else [first, *rest], value)
    return validate(Config, config, Path.cwd()).model_dump(mode="json", exclude_unset=True)


def _name(word: str) -> str:
    last = Path(word).resolve().name if Path(word).is_dir() else word.rpartition("/")[2]
    return re.sub(r"[^A-Za-z0-9_.-]+", "-", last).strip("_.-") or "unnamed"


def _source(word: str) -> Section:
    datasets = [name for name in DATASETS.names() if not DATASETS[name].holds_annotations]
    if word == "drawn":
        return {"build": "drawn"}
    if word.lower() in datasets:
        return {"dataset": word.lower()}
    if suffix := _FORMATS.get(Path(word).suffix.lower()):
        return {"format": suffix, "path": word}
    raise VlbError(
        f"'{word}' is neither a data set nor a table ({', '.join(_FORMATS)}); "
        f"{did_you_mean(word, ['drawn', *datasets])}"
    )


def _set(section: Section, path: Sequence[str], value: Any) -> None:
    for key in path[:-1]:
        section = section.setdefault(key, {}) if isinstance(section, dict) else section
    if not path or value is None or not isinstance(section, dict):
        raise VlbError("expected a key and its value, as in model.max_tokens=64")
    section[path[-1]] = value


def write_config(folder: Path, config: Section) -> None:
    """Replaces only a config that `vlb eval` wrote, and that nobody has edited since."""
    path = folder / CONFIG
    if path.exists():
        heading, _, body = path.read_text(encoding="utf-8", errors="replace").partition("\n")
        if heading != _heading(body):
            raise VlbError(
                f"{path} has your own edits. Run it with 'vlb run' in that folder, or choose "
                "another --out"
            )
    body = yaml.safe_dump(config, sort_keys=False, allow_unicode=True)
    write_bytes(path, f"{_heading(body)}\n{body}".encode())


def _heading(body: str) -> str:
    return f"# Written by 'vlb eval' ({digest(body)[:8]}). You can edit it, and use 'vlb run' here."
