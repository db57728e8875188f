"""Where replies went wrong, and what to change or run to mend it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from vlb.config.root import Config
from vlb.errors import some_of
from vlb.report.numbers import counted
from vlb.report.results import Results

_MANY_LOST_VERDICTS = 0.2


@dataclass(frozen=True)
class Caveat:
    """One on the whole study."""

    text: str
    command: str | None = None
    """What to run to mend it."""


def remedy(config: Config, results: Results, model: str) -> str:
    """Returns what to change, so that more of a model's replies hold an answer."""
    cause = results.main_fault(model)
    source, key = config.benchmarks[results.name], f"benchmarks.{results.name}"
    reading = f"Set `{key}.extractor`, or ask for a short answer in `{key}.prompt.template`."
    if source.parser == "official":
        reading = f"Set `{key}.parser` to careful."
    elif source.extractor:
        reading = f"Ask for a short answer in `{key}.prompt.template`."
    if model not in config.asked and (cause != "unreadable" or source.parser != "official"):
        can_extract = cause == "unreadable" and not source.extractor
        return f"Set `{key}.extractor`." if can_extract else "Save the replies of another run."
    return {
        "cut off": f"Raise `models.{model}.max_tokens`.",
        "refused": f"Try another `models.{model}.system`.",
        "unreadable": reading,
    }[cause]


def failed_requests(config: Config, results: Results) -> Iterator[Caveat]:
    for model, failures in results.failures.items():
        names = some_of(dict.fromkeys(failure.id for failure in failures))
        if model not in config.asked:
            yield Caveat(
                f"The saved replies of {model} on '{results.name}' lack "
                f"{counted(len(failures), 'answer')}, which no score or comparison counts: "
                f"{names}. The cause for the first: {failures[0].detail}."
            )
            continue
        yield Caveat(
            f"{counted(len(failures), 'request')} for {model} on '{results.name}' failed, for "
            f"{names}. Those answers are missing, and no score or comparison counts them. The "
            f"first error: {failures[0].detail}. To ask again:",
            command=f"vlb run -- --forcerun infer_{model}",
        )


def lost_verdicts(results: Results) -> Iterator[Caveat]:
    verdicts = sum((made.verdicts for made in results.yields.values()), Counter[str]())
    lost, asked = verdicts["judge_unreadable"], verdicts.total()
    if lost > _MANY_LOST_VERDICTS * asked:
        how_many = (
            "No verdict of the judge could be"
            if lost == asked
            else f"{lost:,} of the judge's {asked:,} verdicts could not be"
        )
        yield Caveat(
            f"{how_many} read on '{results.name}', and those variants were rejected. "
            "attempts.jsonl has its replies. Give it more `max_tokens`, or choose another judge."
        )
