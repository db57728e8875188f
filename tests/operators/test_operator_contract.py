"""What a plug-in's operator can rely on."""

import re

import pytest
from support.project import ROOT
from support.samples import sample

from vlb import api
from vlb.bootstrap.selection import probed
from vlb.operators.adapters import _adapted
from vlb.recipes import Recipe
from vlb.registry import OPERATORS


@pytest.fixture
def install(monkeypatch):
    def install(name, operator_class):
        operator = _adapted(operator_class)
        operator.name = name
        monkeypatch.setitem(OPERATORS.built_in, name, operator)

    yield install
    Recipe.parse.cache_clear()


def test_the_api_exports_each_name_that_the_page_uses():
    page = (ROOT / "docs/how-to/extending.md").read_text()
    assert set(re.findall(r"\bapi\.(\w+)", page)) - set(api.__all__) == set()


def test_any_operator_s_guard_is_asked(bench, install):
    class Hint(api.Operator):
        def check_plan(self, step, steps, unit, context):
            return "it has a hint" if unit.samples[0].hint else None

        def apply(self, step, sample, context):
            return sample.model_copy(update={"hint": "Look closely."})

    install("hint", Hint)
    variants, log = bench.make("hint", [sample(name="1"), sample(name="2", hint="A park.")])
    assert [(v.variant.status, v.hint) for v in variants] == [
        ("accepted", "Look closely."),
        ("fallback", "A park."),
    ]
    assert (log[0].checks, log[1].failure.reason) == ([], "it has a hint")


def test_a_plug_in_adds_context_with_its_own_settings(bench, install):
    class Greeting(api.Settings):
        text: str = "Hello."

    class Greet(api.AddedContext):
        settings_type = Greeting

        def plan(self, task, context):
            return self.step(task, text=self.settings(context).text)

    install("greet", Greet)
    (variant,), _ = bench.make(
        "greet", [sample()], planner="m", operators={"greet": {"text": "Hi."}}
    )
    assert variant.text == "Hi. Is there a dog in the image?"


def test_a_plug_in_s_counterfactual_comes_with_its_sham(install):
    class Negate(api.Counterfactual, api.Operator):
        twin = "restate"

    class Restate(api.Paired, api.Operator):
        twin = "negate"

    install("negate", Negate)
    install("restate", Restate)
    recipe = Recipe.parse("negate")
    assert (recipe.changes_answer, recipe.twin.name) == (True, "restate")
    assert (recipe.twin.changes_answer, recipe.twin.is_paired) == (False, True)
    with pytest.raises(api.VlbError, match="negate must stand alone"):
        Recipe.parse("L4+negate")


def test_a_plug_in_s_probe_comes_last(install):
    class Bare(api.Probe):
        def probed(self, sample, history):
            return sample.model_copy(update={"hint": None, "variant": history})

    install("bare", Bare)
    recipe = Recipe.parse("bare+L4")
    (shown,) = probed([sample(hint="A park.")], recipe, seed=0)
    assert (recipe.unprobed.name, shown.variant.recipe, shown.hint) == ("L4", "L4+bare", None)


def test_a_hook_that_would_be_ignored_is_refused(install):
    class Negate(api.Operator):
        changes_answer = True

    with pytest.raises(api.VlbError, match=r"'changes_answer', but is no vlb\.api\.Counterfactual"):
        install("negate", Negate)
