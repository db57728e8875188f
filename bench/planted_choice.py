"""Has SmolVLM-256M memorise built multiple-choice questions.

python bench/planted_choice.py [power] [inflation]
"""

import sys

from leak import choice_power, inflation
from leak.study import choice_study

study, parts = choice_study(), sys.argv[1:] or ["power", "inflation"]
study.tune()
if "power" in parts:
    choice_power.print_all(study)
if "inflation" in parts:
    study.run("variants")
    inflation.print_all(study)
