"""Each operator and benchmark has one home, and a job imports only what it needs."""

import ast
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

from support.bench import Bench
from support.project import ROOT
from support.samples import sample

import vlb
from vlb.language.objects import lexicon_for
from vlb.models.editors.painter import Painter
from vlb.operators import adapters
from vlb.operators.guards.dependence import dependence_of
from vlb.records import History, Presence
from vlb.registry import BENCHMARKS, OPERATORS
from vlb.workflow import layout

PACKAGE = Path(vlb.__file__).parent
# These names are also an editor's task, a key of COCO's files or a setting, in many modules.
ORDINARY_WORDS = {"add", "captions", "seed", "mirror"}


def strings_in(path):
    """Those of the code, without the docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text())))
    prose = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    texts = (n for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    return [node.value for node in texts if id(node) not in prose]


def test_no_name_stands_in_more_than_four_modules():
    names = {*OPERATORS.built_in, *BENCHMARKS.built_in} - ORDINARY_WORDS
    homes = defaultdict(set)
    for path in PACKAGE.rglob("*.py"):
        module = path.relative_to(PACKAGE).as_posix()
        for text in strings_in(path):
            for name in names.intersection(re.split(r"[+|@]", text)):
                # A benchmark that is a package has one home.
                homes[name].add(re.sub(rf"^(benchmarks/{name})/.*", r"\1", module))
    assert names == set(homes)
    assert {name: modules for name, modules in homes.items() if len(modules) > 4} == {}
    engine = ("bootstrap/", "scoring/", "workflow/", "report/")
    operators = names.intersection(OPERATORS.built_in)
    assert [(n, m) for n in operators for m in homes[n] if m.startswith(engine)] == []


def test_the_architecture_page_gives_each_path_and_setting_that_a_rule_names():
    rules = "".join(path.read_text() for path in (ROOT / "rules").iterdir())
    page = (ROOT / "docs/architecture.md").read_text()
    for name in set(re.findall(r"layout\.([A-Z_]+)", rules)) - {"ROUNDS", "SCORES", "TRIAL_LOG"}:
        assert re.search(rf"`{name}`.*`{re.escape(getattr(layout, name))}`", page), name
    for name in set(re.findall(r"\bspecs\.(\w+)", rules)):
        assert f"`{name}`" in page


def test_a_job_starts_without_the_slow_libraries():
    script = (
        "import sys, vlb.workflow.stages.inputs, vlb.workflow.stages.variants, "
        "vlb.workflow.stages.predictions, vlb.models.served.client, vlb.registry as r;"
        "r.BENCHMARKS.names(); r.OPERATORS.names(); print(*sys.modules)"
    )
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    slow = {"faiss", "matplotlib", "openai", "pyarrow", "requests", "scipy", "sklearn", "torch"}
    assert imported & slow == set()


def test_scoring_starts_without_pandas_or_a_client():
    script = "import sys, vlb.workflow.stages.scores; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert imported & {"httpx2", "pandas"} == set()


def test_a_plug_in_s_step_does_not_excuse_an_editor_that_paints_outside_its_mask(
    shapes, workspace, server, monkeypatch
):
    class Dim:
        def transform(self, pixels, seed):
            return pixels // 2

    dim = adapters._adapted(Dim)
    dim.name = "dim"
    monkeypatch.setitem(OPERATORS.built_in, "dim", dim)
    bench = Bench(shapes, workspace, server)
    assert {v.variant.status for v in bench.make("V1+dim")[0]} == {"accepted"}
    monkeypatch.setattr(
        Painter, "paint", lambda _, jobs: [workspace.images.put_pixels(~j.pixels) for _, j in jobs]
    )
    _, attempts = bench.make("V1+dim", bench.clusters[0].samples[:1])
    assert {attempt.failure.name for attempt in attempts} == {"pixels"}


def test_a_declared_basis_is_taken_at_its_word_in_any_language():
    declared = sample("Ist ein Hund zu sehen?", rests_on=Presence(object="dog"))
    dependence = dependence_of([declared], lexicon_for())
    assert (dependence.understood, dependence.labels) == (True, {"dog"})
    assert sample(meta={"object": "dog"}).basis == declared.basis
    assert sample("Is the dog brown?", meta={"object": "dog"}).basis is None


def test_a_step_of_a_plug_in_that_is_gone_opens_whole():
    step = {"operator": "gone", "planner": "rules", "image": "ab", "top": 3}
    history = History(recipe="gone", seed=0, attempt=1, status="accepted", steps=[step])
    assert history.model_dump()["steps"] == [step]
    assert history.steps[0].image == "ab"
