"""What each stage's jobs may see of the config, written to a file that is named by its hash."""

from pathlib import Path
from typing import Any

from vlb import plugins
from vlb.config.benchmarks import RUN_KEYS, Imported
from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.hashing import sha256
from vlb.store.files import write_bytes
from vlb.workflow import fingerprints, layout
from vlb.workflow.job import Spec, given
from vlb.workflow.needs import Needs

_READS_THE_SOURCE = ("fetch_images", "label", "construct", "cutouts", "thaw")
_KNOWS_NO_RECIPES = ("label", "construct", "thaw")
_KNOWS_NO_BOOTSTRAP = (*_KNOWS_NO_RECIPES, "select", "infer", "collect", "grade")
_READS_NO_CORPUS = ("embed_images", "match", "overlap")
# A download must outlive changes to our code, or an upgrade would move a pin to newer weights.
_DOWNLOADS = ("fetch_weights", "fetch_dataset")


def benchmark_settings(needs: Needs, stage: str, name: str, model: str | None) -> dict[str, Any]:
    config, benchmark = needs.config, needs.config.benchmarks[name]
    chats = needs.chat_models(stage, name, model)
    settings: dict[str, Any] = {"models": {chat: config.models[chat] for chat in chats}}
    if stage in _READS_THE_SOURCE:
        fields = type(benchmark).model_fields
        unused = {key: fields[key].default for key in RUN_KEYS if key in fields}
        settings |= {"source": benchmark.model_copy(update=unused), "mirror": config.mirror}
    if stage not in _KNOWS_NO_RECIPES:
        settings["recipes"] = [recipe.name for recipe in config.recipes(name)]
        settings |= {"seeds": config.seeds_of(name), "shards": layout.shard_names(config.shards)}
    if stage not in _KNOWS_NO_BOOTSTRAP:
        settings["bootstrap"] = config.bootstrap
    if stage == "infer":
        settings["prompt"] = benchmark.prompt
    return settings


def overlap_settings(
    needs: Needs, stage: str, name: str | None, corpus: str | None
) -> dict[str, Any]:
    """A job sees only its own corpus, so adding another reruns nothing of it."""
    config, overlap = needs.config, given(needs.config.overlap)
    settings: dict[str, Any] = {"overlap": overlap}
    if stage != "overlap":
        own = corpus or needs.corpora[0]
        update = {"corpora": {own: overlap.corpora[own]}, "reader": None}
        settings["overlap"] = overlap.model_copy(update=update)
    if name:
        settings |= {
            "recipes": [recipe.name for recipe in config.recipes(name) if recipe.is_bootstrapped],
            "seeds": config.seeds_of(name),
            "shards": layout.shard_names(config.shards),
            "models": {chat: config.models[chat] for chat in needs.chat_models(stage, name)},
        }
    if name and stage == "overlap":
        settings["prompt"] = config.benchmarks[name].prompt
    return settings


def write_spec(config: Config, stage: str, settings: dict[str, Any]) -> str:
    seen = _stamps(config, stage, settings)
    if stage in _DOWNLOADS:
        spec = Spec(fingerprints=seen, cache=Path(), **settings)
    else:
        seen |= {"code": fingerprints.stage_code(stage), **plugins.versions()}
        spec = Spec(fingerprints=seen, cache=config.cache_folder, **settings)
    data = spec.model_dump_json().encode()
    path = Path(layout.SPECS, f"{sha256(data)[:20]}.json")
    if not path.exists():
        write_bytes(path, data)
    return str(path)


def _stamps(config: Config, stage: str, settings: dict[str, Any]) -> dict[str, str]:
    """Of every file and folder of the user's that the job reads."""
    source, checkpoint = settings.get("source"), settings.get("checkpoint")
    if "config" in settings:
        graded = (b for b in config.benchmarks.values() if isinstance(b, Imported | Frozen))
        paths = [
            *(benchmark.grades for benchmark in graded if benchmark.grades),
            *config.review.votes,
        ]
    elif stage in _READS_NO_CORPUS:
        paths = []
    else:
        paths = list(fingerprints.paths_in(settings))
    if getattr(source, "dataset", None) == "demon":
        paths.append(Path(layout.DATASETS, "demon").resolve())
    if checkpoint and checkpoint.is_local:
        paths.append(Path(checkpoint.source))
    stamps = {}
    if images := _image_folder(source):
        stamps["images"] = fingerprints.stamp(images, config.cache_folder, images_only=True)
        if images in paths:
            paths.remove(images)
    return stamps | {str(path): fingerprints.stamp(path, config.cache_folder) for path in paths}


def _image_folder(source: object) -> Path | None:
    """It may be the working folder, where only a change of an image should count."""
    if (images := getattr(source, "images", None)) or not isinstance(source, Imported):
        return images
    return source.path.parent if source.path and source.path.is_file() else None
