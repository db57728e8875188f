import subprocess
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.project import ROOT, vlb
from support.samples import config_of

from vlb.config.loading import load_config, read_yaml
from vlb.errors import VlbError
from vlb.recipes import Recipe

DEMO = {"build": "pope", "dataset": "demo"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"varaints": []}, "varaints: unknown key; did you mean 'variants'?"),
        (
            {"benchmarks": {"b": DEMO | {"limt": 3}}},
            "benchmarks.b.limt: unknown key; did you mean 'limit'?",
        ),
        (
            {"benchmarks": {"b": {"biuld": "pope", "min_objects": 1}}},
            "benchmarks.b.biuld: unknown key; did you mean 'build'?",
        ),
        (
            {"benchmarks": {"b": {"build": "pop"}}},
            "benchmarks.b.build: unknown value 'pop'; did you mean 'pope'?",
        ),
        (
            {"benchmarks": {"b": {"dataset": "mmbnch"}}},
            "benchmarks.b.dataset: unknown value 'mmbnch'; did you mean 'mmbench'?",
        ),
        (
            {"benchmarks": {"b": {"dataset": "coco2017"}}},
            "benchmarks.b.build: 'coco2017' holds annotations",
        ),
        (
            {"benchmarks": {"b": {"format": "tsv", "path": "/no/such.tsv"}}},
            "benchmarks.b.path: /no/such.tsv does not exist",
        ),
        (
            {"benchmarks": {"b": DEMO | {"splits": ["populr"]}}},
            "benchmarks.b.splits.0: unknown value 'populr'",
        ),
        (
            {"benchmarks": {"b": DEMO | {"limit": 0}}},
            "benchmarks.b.limit: input should be greater than 0, not 0",
        ),
        (
            {"benchmarks": {"b": DEMO | {"prompt": {"template": "{questoin}"}}}},
            "benchmarks.b.prompt.template: unknown {questoin}",
        ),
        ({"benchmarks": {"../b": DEMO}}, "'../b' becomes a file name"),
        ({"benchmarks": {"b": {"frozen": __file__}}}, "is not a bundle"),
        ({"variants": ["V1+V9"]}, "variants: unknown operator 'V9' in the recipe 'V1+V9'"),
        ({"variants": ["V1+V1"]}, "names V1 twice"),
        ({"shards": 1000000}, "shards: input should be less than or equal to 1000, not 1000000"),
        ({"seeds": [1, 1]}, "seeds: a seed is listed twice"),
        ({"evaluate": ["mm"]}, "evaluate: unknown model 'mm'; did you mean 'm'?"),
        ({"bootstrap": {"judge": {"model": "big"}}}, "bootstrap.judge.model: unknown model 'big'"),
        ({"bootstrap": {"gates": ["clipscor"]}}, "did you mean 'clipscore'?"),
        (
            {"models": {"m": {"backend": "vlm", "model": "x"}}},
            "models.m.backend: unknown value 'vlm'; did you mean 'vllm'?",
        ),
        ({"models": {"m": {"model": "x"}}}, "models.m.backend: this key is required"),
        ({"models": {"m": {"backend": "transformers", "model": "./gone"}}}, "models.m.model: "),
    ],
)
def test_a_mistake_is_named_by_its_key(keys, message):
    with pytest.raises(VlbError) as caught:
        config_of(**keys)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_a_key_given_in_place_of_its_variable_is_not_echoed():
    with pytest.raises(VlbError, match="api_key_env") as caught:
        config_of(models={"m": {"backend": "openai", "model": "m", "api_key_env": "sk-secret-123"}})
    assert "secret" not in str(caught.value)


def test_paths_resolve_against_the_config_and_repeated_keys_are_refused(tmp_path):
    (tmp_path / "q.csv").touch()
    text = "benchmarks: {b: {format: csv, path: q.csv}}\nmodels: {m: {backend: openai, model: m}}\n"
    (tmp_path / "c.yaml").write_text(text, encoding="utf-16")
    assert load_config(tmp_path / "c.yaml").benchmarks["b"].path == tmp_path / "q.csv"
    (tmp_path / "c.yaml").write_text(text + "models: {}\n")
    with pytest.raises(VlbError, match="line 3: the key 'models' appears twice"):
        load_config(tmp_path / "c.yaml")


def multiplying(levels):
    lists = (f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]" for n in range(1, levels))
    return "\n".join(["a0: &a0 [x, x]", *lists])


BEYOND_LIMITS = {
    "aliases": (multiplying(9), "line 5: .* limit of 20,000 keys and values"),
    "merges": (
        "a0: &a0 {x: 1}\n"
        + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 9)),
        "limit of 20,000 keys and values",
    ),
    "deep": ("benchmarks: " + "[" * 2000 + "]" * 2000, "line 1: .* limit of 32 levels"),
    "deep-by-aliases": (
        "a0: &a0 x\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99)),
        "line 32: .* limit of 32 levels",
    ),
    "cycle": ("extra_body: &a {x: *a}", r"the alias \*a holds itself, .* limit of 32 levels"),
    "large": ("#" * 1_000_001, "limit of 1 MB"),
    "large-by-aliases": (f"a: &a {'x' * 10_000}\nb: [{'*a, ' * 100}]", "line 2: .* limit of 1 MB"),
}


@pytest.mark.parametrize("case", BEYOND_LIMITS)
def test_a_config_beyond_a_limit_is_refused_by_naming_it(tmp_path, case):
    text, message = BEYOND_LIMITS[case]
    (tmp_path / "c.yaml").write_text(text)
    with pytest.raises(VlbError, match=message):
        load_config(tmp_path / "c.yaml")


def test_the_limits_hold_before_snakemake_reads_the_config(tmp_path):
    (tmp_path / "c.yaml").write_text(BEYOND_LIMITS["cycle"][0])
    command = [sys.executable, "-m", "vlb", "run", "c.yaml", "--", "-n"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "limit of 32 levels" in done.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("revision: 2025-13-01", "line 1: this is no valid timestamp"),
        ("a:\N{NO-BREAK SPACE}1\nb: 2", "a no-break space after a colon"),
    ],
)
def test_text_that_yaml_cannot_read_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "c.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(VlbError, match=message):
        read_yaml(tmp_path / "c.yaml")


def test_anchors_and_merges_within_the_limits_work(tmp_path):
    text = "a: {b: &b {<<: {x: 1, y: 1}, x: 2}}\nc: {<<: *b, y: 3}\n"
    (tmp_path / "c.yaml").write_text(text)
    assert read_yaml(tmp_path / "c.yaml") == {"a": {"b": {"x": 2, "y": 1}}, "c": {"x": 2, "y": 3}}


@given(
    st.recursive(
        st.none() | st.integers() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=6,
    )
)
def test_ordinary_yaml_is_read_as_it_was_written(tmp_path_factory, value):
    path = tmp_path_factory.getbasetemp() / "ordinary.yaml"
    path.write_text(yaml.safe_dump({"once": value, "again": value}))
    assert read_yaml(path) == {"once": value, "again": value}


def test_paper_stands_for_twenty_recipes_with_their_difficulty():
    levels = {recipe.name: recipe.difficulty for recipe in config_of(variants="paper").recipes("b")}
    assert len(levels) == 20
    assert [levels[name] for name in ("V2+L3", "V1", "V1+L4", "V1+V3+L4")] == [0, 1, 2, 3]


def test_a_recipe_has_one_name_and_one_order():
    recipe = Recipe.parse("l4 + V1+V2")
    assert recipe.name == "V1+V2+L4"
    assert [operator.name for operator in recipe.operators] == ["V2", "V1", "L4"]


def test_further_editors_repeat_only_the_visual_recipes():
    config = config_of(variants=["V1", "L1"], bootstrap={"editors": {"pp": "powerpaint"}})
    assert [recipe.name for recipe in config.recipes("b")] == ["V1", "V1@pp", "L1"]


@pytest.mark.parametrize(("name", "tested"), [("config", 1), ("coco", 1), ("paper", 8)])
def test_the_shipped_configs_load(name, tested):
    assert len(load_config(ROOT / "config" / f"{name}.yaml").tested) == tested


def test_generated_files_are_current(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/describe_config.py", tmp_path], check=True)
    for name in ("config/config.schema.json", "docs/reference/config.md"):
        assert (ROOT / name).read_text() == (tmp_path / name).read_text(), "run `make generated`"


def test_init_writes_a_valid_config_and_never_overwrites(tmp_path):
    vlb("init", tmp_path)
    assert "smol" in load_config(tmp_path / "config.yaml").models
    done = subprocess.run(
        [sys.executable, "-m", "vlb", "init", tmp_path], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (
        1,
        f"error: {tmp_path / 'config.yaml'} already exists\n",
    )


def test_a_quoted_false_is_no_instruction_and_one_gate_needs_no_list():
    benchmark = {"build": "pope", "dataset": "demo", "prompt": {"chain_of_thought": "false"}}
    config = config_of(benchmarks={"b": benchmark}, bootstrap={"gates": {"name": "clipscore"}})
    assert config.benchmarks["b"].prompt.chain_of_thought is False
    assert [gate.name for gate in config.bootstrap.gates] == ["clipscore"]
