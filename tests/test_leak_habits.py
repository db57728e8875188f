"""A habit of guessing some letters is no leak. bench/leak_test.py has the full simulations."""

from itertools import product

import numpy as np
import pytest

from vlb.scoring.leaks.dealing import CoinDeck, Dealing, Deck
from vlb.scoring.leaks.decks import Question, dealings_of
from vlb.scoring.leaks.letter_habits import without_habits

SIZE = 3000
GUESSES = [
    [0.6, 0.1, 0.2, 0.1],
    [0.5, 0.5, 0, 0],
    [1 / 3, 1 / 3, 1 / 3, 0],
    [0.5, 0.3, 0.2, 0],
    [0.6, 0.2, 0.2],
    [0.8, 0.2],
]


def replies(guesses, subsets=1, learnt=0):
    """It is lost more often where the published letter is one that it guesses in that subset."""
    random, options = np.random.default_rng(0), len(guesses)
    for number in range(SIZE):
        subset, letter = number % subsets, int(random.integers(options))
        habit = np.roll(guesses, subset)
        if random.random() < learnt:
            is_right = np.arange(options) == letter
        elif random.random() < 0.1 + 0.7 * habit[letter] / habit.max():
            is_right = random.random(options) < habit
        else:
            is_right = random.random(options) < 0.65
        yield Question(str(subset), letter, is_right.astype(float).tolist(), int(is_right.sum()))


def ps_of(questions):
    return [dealing.p(deals=199) for dealing in dealings_of(list(questions))]


@pytest.mark.parametrize("subsets", [1, 4])
@pytest.mark.parametrize("guesses", GUESSES)
def test_a_habit_that_fools_the_plain_deals_accuses_nobody(guesses, subsets):
    by_subset, by_difficulty, *without_the_habit = ps_of(replies(guesses, subsets))
    assert max(by_subset, by_difficulty) <= 0.05 < max(without_the_habit)


@pytest.mark.parametrize("guesses", GUESSES)
def test_a_leak_shows_in_spite_of_such_a_habit(guesses):
    assert max(ps_of(replies(guesses, subsets=4, learnt=0.3))) <= 0.01


def test_one_habit_when_lost_and_another_when_nearly_sure_accuse_nobody():
    random = np.random.default_rng(0)

    def with_a_slip_at_d(question):
        if (question.times_right < 4 and question.scores[0]) or question.published == 3:
            return question
        slips = random.random() < 0.5
        return question._replace(scores=[1, 1, 1, 0], times_right=3) if slips else question

    *others, by_times_right = ps_of(map(with_a_slip_at_d, replies(GUESSES[0])))
    assert max(others) <= 0.05 < by_times_right


@pytest.mark.parametrize(("with_two", "options_used"), [(6, 4), (7, 2)])
def test_questions_with_two_options_are_used_only_where_most_have_two(with_two, options_used):
    decks = [Deck(np.ones((n, k)), np.zeros(n, int)) for n, k in ((with_two, 2), (3, 4))]
    assert [deck.options for deck in without_habits(decks)] == [options_used]


def test_the_moments_and_p_of_coins_are_those_of_all_tosses():
    scores, published = np.random.default_rng(0).random((6, 2)), np.array([0, 0, 0, 0, 0, 1])
    means = np.array([scores[range(6), toss].mean() for toss in product((0, 1), repeat=6)])
    dealing = Dealing([CoinDeck(scores, published)])
    assert (dealing.expected, dealing.deviation) == pytest.approx((means.mean(), means.std()))
    assert dealing.p() == pytest.approx(np.mean(means >= dealing.observed - 1e-12), abs=0.015)
