import shutil

import pytest

from vlb.store import cpu_dtype
from vlb.store.cache import Cache


@pytest.fixture
def run_on(tmp_path, monkeypatch):
    def run(processor, study="study"):
        monkeypatch.setattr(cpu_dtype, "fastest_cpu_dtype", lambda: processor)
        cache = Cache(tmp_path / "cache")
        dtype = cpu_dtype.pinned_cpu_dtype(tmp_path / study, cache)
        cache.shelf("replies", dtype, "image").put({"question": "Yes"})
        return dtype

    return run


@pytest.mark.parametrize(("first", "later"), [("bfloat16", "float32"), ("float32", "bfloat16")])
def test_a_study_keeps_its_type_on_another_machine(run_on, tmp_path, first, later):
    assert [run_on(first), run_on(later)] == [first, first]
    shutil.rmtree(tmp_path / "cache")
    assert run_on(later) == first
    assert run_on(later, study="another on the same cache") == first


def test_a_cache_that_names_no_type_keeps_its_float32_replies(run_on, tmp_path):
    Cache(tmp_path / "cache").shelf("replies", "model", "image").put({"question": "No"})
    (tmp_path / "newer").mkdir()
    (tmp_path / "newer/cpu_dtype").write_text("bfloat16")
    assert run_on("bfloat16", study="newer") == "bfloat16"
    assert run_on("bfloat16") == "float32"
