"""The arithmetic of the test with a control.

An edit is missed when its sham is answered rightly and its counterfactual wrongly. Memory raises
sham accuracy and misses together, whereas ease mostly trades one for the other. So three margins
of the suspect over the control must all be above zero:

1. sham minus counterfactual accuracy, which replies that are merely less steady do not raise;
2. the share of edits missed, less an allowance for the suspect's being easier;
3. the share of edits missed, less an allowance for its being harder.

An honest model need only keep one of them at zero or below, so the largest of their p-values is
a valid p, with no correction. In shapes, `...` stands for any axes that hold separate studies.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, stdtr, stdtrit

from vlb.scoring.estimates import LEVEL
from vlb.scoring.leaks.rows import LEAK_SIZES
from vlb.scoring.paired import POWER

Array = NDArray[Any]

EASIER_ALLOWANCES, AT_CONTROL_MISSES = (0.5, 1.0), (1 / 2, 2 / 3)
"""Points of misses for each point of sham accuracy gained. More of a harder set's right answers
are lucky guesses, and a second guess can seem to follow an edit that the model would miss. That
matters most for a model that misses more edits than a coin would, so there the allowance rises."""
HARDER_ALLOWANCE = 4.0
"""Points of misses for each point of sham accuracy lost. An edited question is harder than its
sham, so it gives way first."""
_TINY = 1e-12


class Counts(NamedTuple):
    """Each of shape (..., strata)."""

    pairs: Array
    right_shams: Array
    right_counterfactuals: Array
    missed: Array


@dataclass(frozen=True)
class ImageSet:
    """Images with the same counts share a pattern, so the work hardly grows with their number."""

    patterns: Counts
    """Each of shape (patterns, strata)."""
    copies: Array
    """Of shape (..., patterns): how many images have each."""

    @property
    def images(self) -> Array:
        return np.asarray(self.copies.sum(axis=-1))

    @property
    def least_variance(self) -> Array:
        """Added to each rate's, as images that all agree prove no certainty. It lies between the
        variances that one dissenting pair and one dissenting image would bring."""
        pairs = self.copies @ self.patterns.pairs.sum(axis=1)
        return np.asarray(1 / (self.images * pairs))

    def totals(self) -> Counts:
        """Each of shape (..., 1, strata)."""
        return Counts(*((self.copies @ count)[..., None, :] for count in self.patterns))

    def totals_less_one_image(self) -> Counts:
        """Each of shape (..., patterns, strata)."""
        both = zip(self.totals(), self.patterns, strict=True)
        return Counts(*(np.maximum(total - count, 0) for total, count in both))


class Rates(NamedTuple):
    """Each of shape (...)."""

    sham: Array
    counterfactual: Array
    missed: Array

    def after_memorising(self, share: Array) -> "Rates":
        """A memorised question gets its old answer, edited or not."""
        sham = share + (1 - share) * self.sham
        return Rates(
            sham=sham,
            counterfactual=(1 - share) * self.counterfactual,
            missed=(share + (1 - share) * self.sham * self.missed) / sham,
        )


@dataclass(frozen=True)
class Design:
    edits: Array
    """Of shape (strata,): the number of each stratum's kind of edit."""
    only_reorders: bool

    def easier_allowance(self, control: Rates) -> Array:
        """Whoever knows an answer can find it among reordered options, so luck cannot do better."""
        allowance = np.interp(control.missed, AT_CONTROL_MISSES, EASIER_ALLOWANCES)
        return np.asarray(allowance * (not self.only_reorders))

    def weights(self, suspect_sizes: Array, control_sizes: Array) -> Array:
        """The same for both sets. All three are of shape (..., strata).

        Kinds of edit weigh the same, so that a liking for yes cancels between opposite edits. A
        kind's strata weigh by their precision, as in Cochran's test.
        """
        membership = (self.edits[:, None] == np.unique(self.edits)).astype(float)  # strata, kinds
        precision = suspect_sizes * control_sizes / np.maximum(suspect_sizes + control_sizes, 1)
        by_kind = precision @ membership
        kinds = np.count_nonzero(by_kind, axis=-1, keepdims=True)
        return np.asarray(precision * ((1 / np.maximum(by_kind * kinds, _TINY)) @ membership.T))

    def rates(self, suspect: Counts, control: Counts) -> tuple[Rates, Rates]:
        pair_weights = self.weights(suspect.pairs, control.pairs)
        right_weights = self.weights(suspect.right_shams, control.right_shams)

        def rates_of(counts: Counts) -> Rates:
            per_pair = pair_weights / np.maximum(counts.pairs, 1)
            per_right_sham = right_weights / np.maximum(counts.right_shams, 1)
            return Rates(
                sham=_dot(per_pair, counts.right_shams),
                counterfactual=_dot(per_pair, counts.right_counterfactuals),
                missed=_dot(per_right_sham, counts.missed),
            )

        return rates_of(suspect), rates_of(control)

    def margins(self, suspect: Rates, control: Rates) -> Array:
        """Of shape (3, ...), in the order of the module's list."""
        ease, more_missed = suspect.sham - control.sham, suspect.missed - control.missed
        return np.stack(
            [
                ease - (suspect.counterfactual - control.counterfactual),
                more_missed - self.easier_allowance(control) * ease,
                more_missed + HARDER_ALLOWANCE * ease,
            ]
        )


@dataclass(frozen=True)
class Contrast:
    design: Design
    suspect: Rates
    control: Rates
    errors: Array
    """Of shape (3, ...): the margins' standard errors."""
    degrees: Array

    @property
    def margins(self) -> Array:
        return self.design.margins(self.suspect, self.control)

    @property
    def p_of_margins(self) -> Array:
        """One-sided, of shape (3, ...)."""
        return np.asarray(stdtr(self.degrees, -self.margins / self.errors))

    @property
    def p(self) -> Array:
        return np.asarray(self.p_of_margins.max(axis=0))

    @property
    def allowance(self) -> Array:
        ease = self.suspect.sham - self.control.sham
        if_easier = self.design.easier_allowance(self.control) * ease
        return np.asarray(np.maximum(if_easier, -HARDER_ALLOWANCE * ease))

    def gap_interval(self) -> tuple[float, float]:
        """Of one study's first margin, a difference of two differences of shares."""
        gap, reach = float(self.margins[0]), float(stdtrit(self.degrees, LEVEL) * self.errors[0])
        return max(-2, gap - reach), min(2, gap + reach)

    def smallest_leak(self, level: float) -> float | None:
        """The memorised share that one study finds four times in five, or None if none would do.

        The leak is added to the suspect as it was answered, or to the control if the suspect
        already shows one. Margins below zero must first be made up; those above earn no credit.
        """
        clean = self.control if self.p <= level else self.suspect
        leaked = self.design.margins(clean.after_memorising(LEAK_SIZES), self.control)  # 3, sizes
        expected = leaked - np.maximum(self.design.margins(clean, self.control), 0)[:, None]
        chances = ndtr(expected / self.errors[:, None] - stdtrit(self.degrees, 1 - level))
        enough = LEAK_SIZES[chances.prod(axis=0) >= POWER]
        return float(enough[0]) if len(enough) else None


def compare_sets(*, suspect: ImageSet, control: ImageSet, design: Design) -> Contrast:
    """The errors come from leaving out each image in turn."""
    suspect_totals, control_totals = suspect.totals(), control.totals()
    variances = _jackknife(
        design.margins(*design.rates(suspect.totals_less_one_image(), control_totals)), suspect
    ) + _jackknife(
        design.margins(*design.rates(suspect_totals, control.totals_less_one_image())), control
    )
    suspect_rates, control_rates = (
        Rates(*(rate[..., 0] for rate in rates))
        for rates in design.rates(suspect_totals, control_totals)
    )
    rate_floor = suspect.least_variance + control.least_variance
    # Each margin is one rate, plus or minus another times its slope.
    slopes = np.broadcast_arrays(1, design.easier_allowance(control_rates), HARDER_ALLOWANCE)
    return Contrast(
        design=design,
        suspect=suspect_rates,
        control=control_rates,
        errors=np.sqrt(variances + (1 + np.stack(slopes) ** 2) * rate_floor),
        degrees=np.minimum(suspect.images, control.images) - 1,
    )


def _jackknife(left_out: Array, image_set: ImageSet) -> Array:
    """Variances of shape (3, ...), from margins of shape (3, ..., patterns)."""
    copies, images = image_set.copies, image_set.images
    deviations = left_out - (_dot(left_out, copies) / images)[..., None]
    return np.asarray(_dot(deviations**2, copies) * (images - 1) / images)


def _dot(first: Array, second: Array) -> Array:
    """Over the last axis."""
    return np.asarray(np.einsum("...i,...i->...", first, second))
