"""Reads replies. Each reader gives None rather than guess.

Every reader takes linear time. So a pattern here either bounds its repeats, or can start only
where a run starts and never gives back what it has taken (`++`, `*+`).
"""

from vlb.scoring.replies.choice import read_choice
from vlb.scoring.replies.matching import same_answer
from vlb.scoring.replies.number import read_number
from vlb.scoring.replies.numerals import as_number
from vlb.scoring.replies.open_ended import read_open
from vlb.scoring.replies.word import read_word
from vlb.scoring.replies.yes_no import read_yes_no

__all__ = [
    "as_number",
    "read_choice",
    "read_number",
    "read_open",
    "read_word",
    "read_yes_no",
    "same_answer",
]
