"""How much work a config asks for, on a cold cache."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from vlb.benchmarks.core.downloads import DEMO, dataset_of
from vlb.benchmarks.core.sources import Sources
from vlb.bootstrap.leak_questions import leak_questions
from vlb.config.bootstrap import RULES
from vlb.config.frozen import Frozen
from vlb.config.models import OpenAIModel, gives_probabilities, least_token_limit, prompt_for
from vlb.config.root import Config
from vlb.errors import VlbError
from vlb.inference.styles import style_for
from vlb.operators.core.questions import question_of
from vlb.recipes import Recipe, to_make
from vlb.records import BenchmarkInfo, Sample
from vlb.store.benchmark import SAMPLES, Benchmark
from vlb.store.workspace import Workspace
from vlb.workflow import layout
from vlb.workflow.catalogue import STAGES
from vlb.workflow.forecast import TRIAL_IMAGES, Forecast, Reach, forecast
from vlb.workflow.needs import Needs
from vlb.workflow.specs import Target

_CHARACTERS_PER_TOKEN, _CAPTION_TOKENS = 4, 40
_EXTRACTOR_TOKENS = 48
_PLANNER_TOKENS, _JUDGE_PROMPT_TOKENS = (250, 120), 120


@dataclass(frozen=True)
class Work:
    """`fewest` is when every first attempt passes, `most` when none does."""

    benchmark: str
    what: str
    model: str
    fewest: int
    most: int
    images_each: float = 1
    prompt_tokens: float = 0
    reply_tokens: float = 0

    def cost_each(self, config: Config) -> float | None:
        """With replies at their token limit."""
        model = config.models.get(self.model) if self.what != "edits" else None
        if not isinstance(model, OpenAIModel) or model.price is None:
            return None
        read = self.prompt_tokens + self.images_each * model.price.image_tokens
        # One token is a probability, which no setting lengthens.
        written = max(self.reply_tokens, least_token_limit(model) * (self.reply_tokens > 1))
        return (read * model.price.input + written * model.price.output) / 1e6


@dataclass(frozen=True)
class Estimate:
    """One benchmark's."""

    benchmark: str
    work: list[Work]
    reaches: Sequence[Reach] = ()
    why_no_forecast: str | None = None


def estimate(config: Config) -> Iterator[Estimate]:
    for name in config.benchmarks:
        info, samples = _counted(config, name)
        work = list(_making(config, name, samples)) if Needs(config).operators(name) else []
        work += _testing(config, name, info, samples)
        if not Needs(config).has_variants_to_make(name):
            yield Estimate(name, work)
            continue
        try:
            trial = _trial(config, name, samples)
        except VlbError as error:  # The counts need no image, and still stand.
            yield Estimate(name, work, why_no_forecast=str(error))
            continue
        detections = round(trial.detected_share * _images(samples))
        if "detections" in Needs(config).of_operators(name):
            detector = config.bootstrap.detector.model
            work.insert(0, Work(name, "detections", detector, detections, detections))
        yield Estimate(name, work, trial.reaches)


def _built(config: Config, name: str) -> Benchmark | None:
    """None for a local source, which is read afresh.

    Anything that takes a download or a model must have been built.
    """
    settings = config.benchmarks[name]
    is_costly = (
        STAGES["construct"].checkpoints(Needs(config), Target(name))
        or settings.needs_labels
        or dataset_of(settings) not in (None, DEMO)
    )
    if not (isinstance(settings, Frozen) or is_costly):
        return None
    folder = Path(layout.BENCHMARK.format(benchmark=name))
    if not (folder / SAMPLES).exists():
        raise VlbError(f"'{name}' must be built before it can be counted: vlb run -- benchmarks")
    return Benchmark(folder)


def _counted(config: Config, name: str) -> tuple[BenchmarkInfo, list[Sample]]:
    if built := _built(config, name):
        return built.info(), list(built.samples())
    settings = config.benchmarks[name]
    assert not isinstance(settings, Frozen)
    with Workspace.scratch() as workspace:
        folder = workspace.images.root
        info = Sources(settings, workspace).write(folder, with_pixels=False)
        return info, list(Benchmark(folder).samples())


def _trial(config: Config, name: str, samples: Sequence[Sample]) -> Forecast:
    """Operators look at pictures, so of a local source it stores those that the trial takes."""
    settings, built = config.benchmarks[name], _built(config, name)
    assert not isinstance(settings, Frozen)
    with Workspace.scratch(images=Path(layout.IMAGES) if built else None) as workspace:
        if built is None:
            if len({sample.cluster for sample in samples}) > TRIAL_IMAGES:
                settings = settings.model_copy(update={"limit": TRIAL_IMAGES})
            Sources(settings, workspace).write(workspace.images.root, with_pixels=True)
            built = Benchmark(workspace.images.root)
            samples = list(built.samples())
        return forecast(samples, built.scenes(), config.recipes(name), config.bootstrap, workspace)


def _images(samples: Sequence[Sample]) -> int:
    return len({image.image for sample in samples for image in sample.images})


def _distinct(samples: Sequence[Sample]) -> int:
    return len({(*(image.image for image in s.images), s.text, *s.options) for s in samples})


def _questions(samples: Sequence[Sample]) -> int:
    return len({(sample.unit, question_of(sample)) for sample in samples})


def _subjects(recipe: Recipe, samples: Sequence[Sample]) -> list[Sample]:
    return [s for s in samples if all(member.could_apply(s) for member in recipe.members)]


def _new_requests(recipe: Recipe, samples: Sequence[Sample], seeds: int) -> int:
    """Visual variants are shared by repeated questions; reworded ones are not."""
    subjects = _subjects(recipe, samples)
    if recipe.drops_images and not recipe.operators:
        return len({(sample.text, *sample.options) for sample in subjects})
    return seeds * (len(subjects) if recipe.rewords else _distinct(subjects))


def _shape(samples: Sequence[Sample]) -> tuple[float, float]:
    """The mean number of images and of text tokens in a sample."""
    characters = sum(
        len(s.text) + len(s.hint or "") + sum(map(len, s.options + s.candidates)) for s in samples
    )
    images = sum(len(sample.images) for sample in samples)
    return images / len(samples), characters / _CHARACTERS_PER_TOKEN / len(samples)


def _making(config: Config, name: str, samples: Sequence[Sample]) -> Iterator[Work]:
    settings, recipes, seeds = config.bootstrap, to_make(config.recipes(name)), len(config.seeds)
    images = _images(samples)
    pictures, tokens = _shape(samples)
    # Recipes that start with the same edits share them.
    painted = [(r.editor, tuple(op for op in r.operators if op.task)) for r in recipes]
    chains = {(editor, own[:n]) for editor, own in painted for n in range(1, len(own) + 1)}
    for editor in dict.fromkeys(recipe.editor for recipe in recipes if recipe.needs_editor):
        edits = seeds * sum(
            _distinct(_subjects(Recipe(chain), samples)) if chain[0].is_paired else images
            for own, chain in chains
            if own == editor
        )
        yield Work(
            name, "edits", editor or settings.editor.backend, edits, edits * settings.attempts
        )
    questions = _questions(samples)
    if settings.planner != RULES:
        each = sum(operator.planner_calls(samples) for operator in Needs(config).operators(name))
        calls = each * seeds * settings.attempts
        yield Work(
            name,
            "planner calls",
            settings.planner,
            calls,
            calls,
            pictures,
            tokens + _PLANNER_TOKENS[0],
            _PLANNER_TOKENS[1],
        )
    if judge := settings.judge:
        is_paired = judge.method == "paired"
        calls = seeds * sum(
            _questions(_subjects(r, samples))
            * (1 if is_paired else sum(operator.needs_judge for operator in r.operators))
            for r in recipes
            if judge.sees(r) and r.needs_judge
        )
        before = questions * (is_paired and calls > 0)
        reply = 1 if is_paired else judge.max_tokens
        yield Work(
            name,
            "judge calls",
            judge.model,
            before + calls,
            before + calls * settings.attempts,
            pictures,
            tokens + _JUDGE_PROMPT_TOKENS,
            reply,
        )


def _testing(
    config: Config, name: str, info: BenchmarkInfo, samples: Sequence[Sample]
) -> Iterator[Work]:
    seeds = len(config.seeds_of(name))
    pictures, tokens = _shape(samples)
    style = style_for(info, samples[0].kind, config.benchmarks[name].prompt)
    tokens += len(style.template) / _CHARACTERS_PER_TOKEN
    calls = _distinct(samples) + sum(_new_requests(r, samples, seeds) for r in config.recipes(name))
    further = list(leak_questions(samples)) if name in config.leak_tests else []
    rotated = [sample.id for sample in further if sample.options]
    if config.overlap and config.overlap.reader:
        most = len(samples) * 2 * (1 + seeds * sum(r.is_bootstrapped for r in config.recipes(name)))
        yield Work(
            name,
            "reader calls",
            config.overlap.reader,
            0,
            most,
            0,
            tokens + _CAPTION_TOKENS,
            style.max_tokens,
        )
    for model in config.tested:
        prompt = prompt_for(config.models[model], config.benchmarks[name].prompt)
        styles = [style_for(info, kind, prompt) for kind in {sample.kind for sample in samples}]
        longest = max(styles, key=lambda each: each.max_tokens)
        added = len(longest.template) - len(style.template) + len(prompt.system or "")
        read = tokens + added / _CHARACTERS_PER_TOKEN
        total = calls + len(further)
        if prompt.method == "generate" and gives_probabilities(config.models[model], prompt):
            total += len(rotated) + len(set(rotated))
        yield Work(name, "model calls", model, total, total, pictures, read, longest.max_tokens)
    if extractor := Needs(config).extractor(name):
        most, read = calls * len(config.tested), tokens + style.max_tokens + _JUDGE_PROMPT_TOKENS
        yield Work(name, "extractor calls", extractor, 0, most, 0, read, _EXTRACTOR_TOKENS)
    if grader := Needs(config).grader(name):
        calls *= len(config.tested)
        yield Work(
            name,
            "grader calls",
            grader,
            calls,
            calls,
            pictures,
            tokens + style.max_tokens + _JUDGE_PROMPT_TOKENS,
            2,
        )
