"""Answers that nobody could guess."""

import re
from collections.abc import Sequence
from decimal import Decimal

_FEWEST_DIGITS, _YEARS = 3, range(1800, 2100)
_PLAIN_NUMBER = re.compile(r"[$€£]?(-?[0-9]{1,20}(?:\.[0-9]{1,8})?) ?%?")


def commonest(answers: Sequence[str]) -> str:
    return max(answers, key=answers.count, default="")


def unguessable_number(answers: Sequence[str]) -> Decimal | None:
    """The commonest answer, if it is no year and has enough digits besides zeros at its ends."""
    if not (match := _PLAIN_NUMBER.fullmatch(commonest(answers).replace(",", "").strip())):
        return None
    number = Decimal(match[1]).normalize()
    is_year = number == int(number) and int(number) in _YEARS
    return number if len(number.as_tuple().digits) >= _FEWEST_DIGITS and not is_year else None
