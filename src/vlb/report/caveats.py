"""What a reader should know before believing the scores."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath

from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.recipes import Recipe
from vlb.records import BenchmarkInfo

FEW_IMAGES = 30


def _made_here(config: Config, benchmarks: Iterable[str]) -> list[Recipe]:
    own = (name for name in benchmarks if not isinstance(config.benchmarks[name], Frozen))
    return [recipe for name in own for recipe in config.recipes(name)]


def judge_caveat(config: Config) -> str | None:
    judge = config.bootstrap.judge
    if judge is None or not _made_here(config, config.benchmarks):
        return None
    weights = config.models[judge.model].model
    if all(config.models[name].model != weights for name in config.tested):
        return None
    return (
        f"The judge '{judge.model}' is also under test. A judge keeps the variants that it can "
        "answer, which flatters its own scores."
    )


def making_caveats(config: Config, benchmarks: Iterable[str]) -> list[str]:
    """How the variants were made. A frozen bundle carries these along."""
    recipes, judge, found = _made_here(config, benchmarks), config.bootstrap.judge, []
    if recipes and judge:
        found.append(
            f"The variants were judged by {PurePath(config.models[judge.model].model).name}."
        )
    elif recipes:
        found.append("No judge model was set, so guards and gates alone selected the variants.")
    if config.bootstrap.composite_editors and any(recipe.visual for recipe in recipes):
        found.append(
            "The composite editor pastes cut-outs and copies patches. Its edits are cruder than "
            "those of the paper's diffusion model."
        )
    return found


def caveats(
    config: Config, benchmarks: Mapping[str, BenchmarkInfo], unfinished: Sequence[tuple[str, str]]
) -> list[str]:
    missing = ", ".join(f"{model} on {benchmark}" for model, benchmark in unfinished)
    found = [missing and f"This report is partial. It lacks {missing}.", judge_caveat(config)]
    sizes = {name: info.counts["images"] for name, info in benchmarks.items()}
    if few := [f"'{name}' has {count}" for name, count in sizes.items() if 0 < count < FEW_IMAGES]:
        found.append(
            f"So few images only show the flow ({', '.join(few)}): neither the scores nor their "
            "intervals say much about a model."
        )
    found += [f"'{name}': {note}" for name, info in benchmarks.items() for note in info.notes]
    return [caveat for caveat in (*found, *making_caveats(config, benchmarks)) if caveat]
