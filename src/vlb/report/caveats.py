"""What a reader should know before believing the scores."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePath

from vlb.audit.review.votes import Votes
from vlb.bootstrap.requirements import verification_of
from vlb.config.benchmarks import PhotoBuild
from vlb.config.bootstrap import CompositeEditor
from vlb.config.frozen import Frozen
from vlb.config.root import Config
from vlb.errors import some_of
from vlb.grouping import group_by
from vlb.language.grammar import listing
from vlb.recipes import Recipe, to_make
from vlb.report.numbers import counted, number
from vlb.report.results import Results
from vlb.scoring.estimates import FEW_IMAGES
from vlb.scoring.rules import ALL

_MANY_UNCHANGED, _MANY_UNGRADED = 0.2, 0.05


def _made_here(config: Config, benchmarks: Iterable[str]) -> list[Recipe]:
    own = (name for name in benchmarks if not isinstance(config.benchmarks[name], Frozen))
    return to_make(recipe for name in own for recipe in config.recipes(name))


def _is_judged(config: Config, recipes: Iterable[Recipe]) -> bool:
    return any(config.bootstrap.judge and config.bootstrap.judge.sees(r) for r in recipes)


def judge_caveat(config: Config) -> str | None:
    judge, relatives = config.bootstrap.judge, config.relatives_of_the_judge
    if not (judge and relatives and _is_judged(config, _made_here(config, config.benchmarks))):
        return None
    who = (
        "is also under test"
        if judge.model in relatives
        else f"is of the family of {listing(relatives)}"
    )
    return (
        f"The judge '{judge.model}' {who}. A judge keeps the variants that it can answer, which "
        "inflates its own family's scores."
    )


def _uses_light_editor(config: Config, recipes: Iterable[Recipe]) -> bool:
    own = config.bootstrap
    editors = (own.editors[r.editor] if r.editor else own.editor for r in recipes if r.needs_editor)
    return any(isinstance(editor, CompositeEditor) for editor in editors)


def making_caveats(config: Config, benchmarks: Iterable[str]) -> list[str]:
    """How the variants were made. A frozen bundle carries these along."""
    recipes, judge, found = _made_here(config, benchmarks), config.bootstrap.judge, []
    if judge and _is_judged(config, recipes):
        found.append(
            "The variants were judged by "
            f"{PurePath(config.models[judge.model].model).name or judge.model}."
        )
    elif recipes:
        found.append(
            "No judge model was asked whether the variants keep their answers, so only automatic "
            "checks selected them."
        )
    if _uses_light_editor(config, recipes):
        found.append(
            "Pictures were edited by the composite editor, which pastes cut-outs and copies "
            "patches. That is cruder than a diffusion model, and a model may react to the seams."
        )
    return found


def _unverified(results: Results) -> Counter[str]:
    """By object: the accepted counterfactuals at which no detector looked."""
    return sum((recipe.unverified for recipe in results.yields.values()), Counter())


def _verification_caveats(config: Config, results: Results) -> Iterator[str]:
    source, bootstrap = config.benchmarks[results.name], config.bootstrap
    if objects := _unverified(results):
        if isinstance(source, Frozen):
            reason = "The bundle holds no detector's verdict on them"
        elif verification_of(bootstrap):
            reason = f"The detector does not know {some_of(sorted(objects))}"
        else:
            reason = "To have a detector check them, install torch and turn on `bootstrap.verify`"
        yield (
            f"'{results.name}' has {counted(objects.total(), 'unverified counterfactual')}, "
            f"whose labels may be wrong. {reason}."
        )
    reverses = any(recipe.changes_answer and recipe.needs_editor for recipe in results.recipes)
    if reverses and bootstrap.verify and _labelling_model(source) == bootstrap.detector.model:
        yield (
            f"The detector that verified the counterfactuals of '{results.name}' also labelled "
            "its photographs, so it cannot see its own mistakes. Name another `bootstrap.detector`."
        )


def _labelling_model(source: object) -> str | None:
    if isinstance(source, PhotoBuild) and source.needs_labels and not source.objects:
        return source.labeller.detector(bool(source.categories)).model
    return None


def _changed_hosts(config: Config, benchmarks: Sequence[Results]) -> Iterator[str]:
    for model in config.tested:
        names = {name for results in benchmarks for name in results.served_by.get(model, ())}
        if len(names) > 1:
            yield (
                f"The host of {model} answered as {some_of(sorted(names))}. Its set-up differed "
                "between replies, which can move a score."
            )


def score_caveats(results: Results) -> Iterator[str]:
    """Yields what weakens one benchmark's scores and leak tests."""
    where = f"On '{results.name}',"
    applied = (name for name in results.changed_forms if results.yields[name].acceptance)
    left = {name: 1 - results.share_changed(name) for name in applied}
    if many := [f"{x:.0%} under {name}" for name, x in left.items() if x > _MANY_UNCHANGED]:
        yield (
            f"{where} some questions have no variant and are scored as the original, which "
            f"understates a recipe's effect: {listing(many)}."
        )
    for model in results.models:
        rows = (row for row in results.rows if (row.model, row.metric) == (model, "ungraded"))
        share = max((row.value or 0 for row in rows if row.subset == ALL), default=0)
        if share > _MANY_UNGRADED:
            yield f"{where} up to {number(share)}% of {model}'s replies are ungraded, and left out."
    tested = (row for row in results.verdicts if row.p is not None and row.note)
    for note, own in group_by(tested, lambda row: row.note).items():
        yield f"{where} for the leak test of {listing(row.model for row in own)}: {note}."


def few_images_caveat(benchmarks: Sequence[Results]) -> str | None:
    few = [f"'{own.name}' has {own.images}" for own in benchmarks if own.images < FEW_IMAGES]
    if not few:
        return None
    return (
        f"There are very few images: {listing(few)}. With under {FEW_IMAGES}, neither the scores "
        "nor their intervals say much about a model."
    )


def _noted(names: Iterable[str], note: str) -> str:
    """Returns a note that was written about one benchmark, as said of all that have it."""
    where = listing(map(repr, names))
    if note.startswith("Its "):
        return f"In {where}, the {note.removeprefix('Its ')}"
    return f"About {where}: {note}"


def study_caveats(
    config: Config, benchmarks: Sequence[Results], unfinished: Sequence[tuple[str, str]]
) -> list[str]:
    missing = ", ".join(f"{model} on {benchmark}" for model, benchmark in unfinished)
    found = [missing and f"This report is partial. It lacks {missing}.", judge_caveat(config)]
    found.append(few_images_caveat(benchmarks))
    notes = group_by(((n, r.name) for r in benchmarks for n in r.info.notes), lambda pair: pair[0])
    found += [_noted((name for _, name in pairs), note) for note, pairs in notes.items()]
    found += [caveat for own in benchmarks for caveat in _verification_caveats(config, own)]
    found += _changed_hosts(config, benchmarks)
    names = [own.name for own in benchmarks]
    return [caveat for caveat in (*found, *making_caveats(config, names)) if caveat]


def vote_caveats(config: Config, votes: Votes) -> Iterator[str]:
    for name in sorted(votes.benchmarks):
        if name not in config.benchmarks:
            yield f"Votes on '{name}' were not used: the config has no such benchmark."
        elif isinstance(config.benchmarks[name], Frozen) and votes.corrections(name):
            yield f"Votes on the labels of '{name}' were not used: it is frozen."
        if name in config.benchmarks and votes.grades(name):
            yield f"The grades of '{name}' are those of its reviewers alone."
