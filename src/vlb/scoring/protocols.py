"""How each benchmark is scored: its headline, its own parser and its aggregates."""

from collections.abc import Callable
from dataclasses import dataclass

from vlb.errors import VlbError, did_you_mean
from vlb.records import Sample
from vlb.scoring.metrics import Metrics, Tally, common_metrics

ALL = "all"
Reader = Callable[[Sample, str], str | None]
Summary = dict[str, Metrics]


def by_subset(tally: Tally, measure: Callable[[Tally], Metrics] = common_metrics) -> Summary:
    subsets = tally.split(lambda outcome: outcome.sample.subset)
    return {ALL: measure(tally)} | {
        name: measure(own) for name, own in subsets.items() if name != ALL
    }


@dataclass(frozen=True)
class Protocol:
    headlines: tuple[str, ...]
    """The first of these that the samples give is the one that rankings use."""
    official: Reader | None = None
    summarise: Callable[[Tally], Summary] = by_subset


_PROTOCOLS = {
    "generic": Protocol(("circular_accuracy", "accuracy", "rouge_l")),
    "pope": Protocol(("f1",)),
}


def protocol_named(name: str) -> Protocol:
    if name not in _PROTOCOLS:
        raise VlbError(f"unknown protocol '{name}'; {did_you_mean(name, _PROTOCOLS)}")
    return _PROTOCOLS[name]
