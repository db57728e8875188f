"""The stages: where each one's function lives, and which of our code its results depend on."""

from dataclasses import dataclass

_SHARED = (
    "records.py",
    "recipes.py",
    "plugins.py",
    "hashing.py",
    "grouping.py",
    "config",
    "store",
    "language",
    "workflow/job.py",
)


@dataclass(frozen=True)
class Stage:
    module: str
    uses: tuple[str, ...] = ()

    @property
    def code(self) -> tuple[str, ...]:
        return (*_SHARED, *self.uses, f"workflow/stages/{self.module}.py")


_MAKING = Stage("variants", ("bootstrap", "models", "benchmarks/readers/circular.py"))
_SEARCHING = Stage("overlap", ("audit/overlap", "models/embedder.py"))
_REPORTING = Stage(
    "reporting", ("report", "scoring", "workflow/gathering.py", "workflow/stages/scores.py")
)
STAGES = {
    "fetch_weights": Stage("inputs"),
    "fetch_dataset": Stage("inputs"),
    "fetch_images": Stage("inputs", ("benchmarks",)),
    "thaw": Stage("inputs", ("workflow/freezing.py",)),
    "label": Stage("inputs", ("benchmarks", "models")),
    "construct": Stage(
        "inputs",
        (
            "benchmarks",
            "models",
            "inference",
            "audit/review",
            "scoring/suites.py",
            "scoring/official.py",
        ),
    ),
    "cutouts": Stage("inputs", ("benchmarks", "models/editors")),
    "survey": _MAKING,
    "plan": _MAKING,
    "generate": _MAKING,
    "judge": Stage("variants", ("bootstrap", "models", "inference", "scoring/parsers.py")),
    "select": Stage("variants", ("bootstrap", "audit/review")),
    "fidelity": _MAKING,
    "infer": Stage("predictions", ("inference", "models")),
    "collect": Stage("predictions"),
    "grade": Stage("predictions", ("inference", "models", "scoring/parsers.py")),
    "score": Stage("scores", ("scoring", "benchmarks/grades.py", "audit/review")),
    "review": Stage("scores", ("scoring", "audit/review")),
    **dict.fromkeys(("embed_corpus", "embed_images", "search", "match"), _SEARCHING),
    "overlap": Stage("overlap", ("audit/overlap", "models", "inference", "scoring")),
    "report": _REPORTING,
    "partial_report": _REPORTING,
}
