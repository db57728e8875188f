"""What a reader should know before believing the scores."""

from collections.abc import Mapping

from vlb.config.root import Config
from vlb.records import BenchmarkInfo

FEW_IMAGES = 30


def judge_caveat(config: Config) -> str | None:
    judge = config.bootstrap.judge
    if judge is None or not any(config.recipes(name) for name in config.benchmarks):
        return None
    weights = config.models[judge.model].model
    if all(config.models[name].model != weights for name in config.tested):
        return None
    return (
        f"The judge '{judge.model}' is also under test. A judge keeps the variants that it can "
        "answer, which flatters its own scores."
    )


def caveats(config: Config, benchmarks: Mapping[str, BenchmarkInfo]) -> list[str]:
    found = [judge_caveat(config)]
    for name, info in benchmarks.items():
        images = info.counts["images"]
        if 0 < images < FEW_IMAGES:
            found.append(
                f"'{name}' has {images} image{'s' * (images != 1)}. So few only show the flow: "
                "neither its scores nor their intervals say much about a model."
            )
        found += [f"'{name}': {note}" for note in info.notes]
    recipes = [recipe for name in benchmarks for recipe in config.recipes(name)]
    if recipes and config.bootstrap.judge is None:
        found.append("No judge model was set, so guards and gates alone selected the variants.")
    if config.bootstrap.composite_editors and any(recipe.visual for recipe in recipes):
        found.append(
            "The composite editor pastes cut-outs and copies patches. Its edits are cruder than "
            "those of the paper's diffusion model."
        )
    return [caveat for caveat in found if caveat]
