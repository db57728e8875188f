"""Has SmolVLM-256M memorise POPE questions, and gives them to the leak test with a control.

python bench/planted_leak.py [tuned] [untouched]
"""

import sys

from leak.planting import describe
from leak.replies import summary_row
from leak.study import yes_no_study

study = yes_no_study()
study.tune()
study.run("variants")
for model in sys.argv[1:] or ("tuned", "untouched"):
    seen, unseen = (study.evidence(model, name, ["erase", "add"]) for name in ("seen", "unseen"))
    describe(f"{model}, seen against unseen", summary_row(seen, unseen))
    describe(f"{model}, unseen against seen", summary_row(unseen, seen))
