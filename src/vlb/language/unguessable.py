"""Answers that nobody could guess."""

import re
from collections.abc import Sequence
from decimal import Decimal

_FEWEST_DIGITS, _YEARS = 3, range(1000, 2100)
_PLAIN_NUMBER = re.compile(r"[$€£]?(-?[0-9]{1,20}(?:\.[0-9]{1,8})?) ?%?")


def commonest(answers: Sequence[str]) -> str:
    return max(answers, key=answers.count, default="")


def unguessable_number(answers: Sequence[str]) -> Decimal | None:
    """The commonest answer, if it has enough digits besides end zeros, and follows no habit."""
    if not (match := _PLAIN_NUMBER.fullmatch(commonest(answers).replace(",", "").strip())):
        return None
    number = Decimal(match[1]).normalize()
    is_year = number == int(number) and int(number) in _YEARS
    digits = "".join(map(str, number.as_tuple().digits))
    is_run = digits in "123456789" or digits in "987654321" or len(set(digits)) == 1
    is_price = match[1].endswith(("99", ".95", ".49"))
    is_guessable = len(digits) < _FEWEST_DIGITS or is_year or is_run or is_price
    return None if is_guessable else number
