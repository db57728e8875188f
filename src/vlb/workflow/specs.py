"""The parts that a job's spec is made of. A job sees nothing else of the config."""

from dataclasses import dataclass
from typing import Any

from vlb.config.benchmarks import RUN_KEYS
from vlb.workflow import layout
from vlb.workflow.job import given
from vlb.workflow.needs import Needs

Part = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """The wildcards of a job on which its spec can depend."""

    benchmark: str = ""
    model: str = ""
    checkpoint: str = ""
    corpus: str = ""
    dataset: str = ""


def whole_config(needs: Needs, target: Target) -> Part:
    return {"config": needs.config}


def unfinished(needs: Needs, target: Target) -> Part:
    return {"unfinished": needs.lacking}


def download(needs: Needs, target: Target) -> Part:
    tables = (getattr(source, "hub_table", None) for source in needs.config.benchmarks.values())
    hub = next((table for table in tables if table and table.folder == target.dataset), None)
    return {"mirror": needs.config.mirror, "hub": hub}


def source(needs: Needs, target: Target) -> Part:
    benchmark = needs.config.benchmarks[target.benchmark]
    fields = type(benchmark).model_fields
    unused = {key: fields[key].default for key in RUN_KEYS if key in fields}
    return {"source": benchmark.model_copy(update=unused), "mirror": needs.config.mirror}


def recipes(needs: Needs, target: Target) -> Part:
    return {
        "recipes": [recipe.name for recipe in needs.config.recipes(target.benchmark)],
        "seeds": needs.config.seeds_of(target.benchmark),
        "shards": layout.shard_names(needs.config.shards),
    }


def questions(needs: Needs, target: Target) -> Part:
    """All that is put to a model under test."""
    return recipes(needs, target) | {"is_suspect": target.benchmark in needs.config.leak_tests}


def bootstrapped_recipes(needs: Needs, target: Target) -> Part:
    names = [r.name for r in needs.config.recipes(target.benchmark) if r.is_bootstrapped]
    return recipes(needs, target) | {"recipes": names}


def bootstrap(needs: Needs, target: Target) -> Part:
    return {"bootstrap": needs.config.bootstrap}


def prompt(needs: Needs, target: Target) -> Part:
    return {"prompt": needs.config.benchmarks[target.benchmark].prompt}


def corrections(needs: Needs, target: Target) -> Part:
    return {"corrections": needs.votes.corrections(target.benchmark)}


def vetoes(needs: Needs, target: Target) -> Part:
    return {"vetoes": needs.votes.vetoes(target.benchmark)} if needs.config.review.veto else {}


def all_corpora(needs: Needs, target: Target) -> Part:
    return {"overlap": needs.config.overlap}


def one_corpus(needs: Needs, target: Target) -> Part:
    """Adding another corpus then reruns nothing of this one."""
    overlap, name = given(needs.config.overlap), target.corpus or needs.corpora[0]
    alone = {"corpora": {name: overlap.corpora[name]}, "reader": None}
    return {"overlap": overlap.model_copy(update=alone)}
