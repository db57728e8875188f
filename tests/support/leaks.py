"""The leak tests on scripted replies, without the workflow."""

from vlb.bootstrap.leak_questions import leak_questions
from vlb.scoring.analysis import leak_evidence
from vlb.scoring.items import Said, items_of
from vlb.scoring.leaks.verdicts import LeakStudy
from vlb.scoring.outcomes import OutcomeTable
from vlb.scoring.table import Scorer


def evidence_on(originals, name="b", **models):
    """By model and benchmark. Each model is a function from an item to a text or a `Said`."""
    items = list(items_of([*originals, *leak_questions(originals)]))
    replies = {
        model: [said if isinstance(said, Said) else Said(said) for said in map(reply_to, items)]
        for model, reply_to in models.items()
    }
    table = OutcomeTable.of(Scorer(name, "generic", "careful", items), items, replies)
    return {(model, name): leak_evidence(table, model) for model in models}


def rows_without_control(originals, reference=None, **models):
    evidence = evidence_on(originals, **models)
    return LeakStudy({"b": None}, list(models), evidence, reference=reference).rows()
