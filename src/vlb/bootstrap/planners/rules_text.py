"""L1 to L4 from word lists."""

import itertools
import re
from collections.abc import Sequence

from vlb.bootstrap.cluster import Cluster
from vlb.bootstrap.guards.text import check_context
from vlb.bootstrap.planners import phrases
from vlb.bootstrap.planning import Impossible, Proposal, Task, rotation
from vlb.bootstrap.questions import EXISTENCE, free_text, split_instruction
from vlb.config.bootstrap import RULES
from vlb.hashing import seeded_order
from vlb.language.coco_words import SYNONYMS
from vlb.language.grammar import indefinite, listing, plural, words
from vlb.records import Step

# Elsewhere, as in 'above the picture', it may be a picture on the wall.
_WHERE = re.compile(
    r"(?:\b(in )|(?<=\bof )|(?<=\bfor )|\b(?=this|the image))(the|this) (image|picture|photo)\b"
    r"(?! (?:on|of|frame|hang))",
    re.IGNORECASE,
)
_QUOTES_WITHOUT_MARKS = re.compile(r"\b(?:words?|says?|reads?) +(?!(?:in|on|of)\b)[A-Za-z]")
_MOST_COMBINATIONS = 200


def substitute_words(task: Task) -> Proposal:
    text = free_text(task.question or "")
    if _QUOTES_WITHOUT_MARKS.search(text):
        return Impossible("the question is about particular words")
    understood = task.cluster.needs[task.units[0]].understood
    options: dict[str, Sequence[str]] = {
        old: new
        for old, new in phrases.SAFE_SUBSTITUTES.items()
        if old in text.lower() and re.search(rf"\b{old}\b", text, re.IGNORECASE)
    }
    if where := _WHERE.search(text):
        options[where[0].lower()] = _other_ways_to_say(where, text, understood)
    # Only where the whole question is understood is 'mouse' or 'tie' surely the object.
    for mention in task.cluster.lexicon.mentions(text) if understood else ():
        word, label = text[mention.start : mention.end].lower(), mention.exact or ""
        is_compound = task.cluster.lexicon.mentions(" ".join(words(text[: mention.start])[-1:]))
        if (
            not is_compound
            and label in SYNONYMS
            and word in (label, plural(label))
            and label != "mouse"
        ):
            synonyms = [name for name in SYNONYMS[label] if word == label or " in " not in name]
            options[word] = [s if word == label else plural(s) for s in synonyms] or [word]
    if not options:
        return Impossible("no word has a safe synonym")
    combinations = list(itertools.islice(itertools.product(*options.values()), _MOST_COMBINATIONS))
    chosen = dict(zip(options, rotation(combinations, task), strict=True))
    return Step(operator="L1", planner=RULES, question=task.question, substitutions=chosen)


def _other_ways_to_say(where: re.Match[str], text: str, understood: bool) -> list[str]:
    is_photograph = understood or where[3].lower() == "photo"
    nouns = [*phrases.PICTURE_WORDS, *(phrases.PHOTOGRAPH_WORDS if is_photograph else ())]
    anywhere = phrases.PLACE_PREPOSITIONS if understood and EXISTENCE.match(text) else ("in",)
    prefixes = [f"{word} " for word in anywhere] if where[1] else [""]
    others = [noun for noun in nouns if noun != where[3].lower()]
    return [
        f"{p}{determiner} {n}" for p in prefixes for determiner in ("the", "this") for n in others
    ]


def rephrase(task: Task) -> Proposal:
    persona = rotation(list(phrases.PERSONAS), task, "persona")
    body, instruction = split_instruction(task.question or "")
    found = EXISTENCE.fullmatch(body.strip())
    if found and " of " not in found["subject"]:
        asked = rotation(phrases.EXISTENCE_PHRASINGS, task).format(**found.groupdict())
    else:
        asked = rotation(phrases.LEAD_INS, task).format(question=body.lstrip())
    text = f"{phrases.PERSONAS[persona]} {asked}{instruction}"
    return Step(operator="L2", planner=RULES, question=task.question, text=text, persona=persona)


def mentionable(cluster: Cluster, unit: str, sure: float) -> list[str]:
    """Objects that are surely there, and whose mention says nothing about the unit's answer."""
    images = cluster.images_of(unit)
    if len(images) != 1 or images[0] not in cluster.scenes:
        return []
    regions = cluster.scenes[images[0]].regions
    labels = dict.fromkeys(r.label for r in regions if r.label and (r.score or 1) >= sure)
    samples = cluster.units[unit]
    safe = [x for x in labels if not any(check_context(s, x, cluster.lexicon) for s in samples)]
    # V2 never removes what another question is about, so a mention of that stays true.
    asked = cluster.labels_asked(cluster.units)
    return [label for label in safe if label in asked] or safe


def describe(task: Task, labels: Sequence[str]) -> Proposal:
    if not labels:
        return Impossible("nothing else is known to be in the image")
    chosen = seeded_order(labels, task.random_seed)[:3]
    objects = listing([indefinite(label) for label in chosen])
    return Step(
        operator="L3",
        planner=RULES,
        text=rotation(phrases.DESCRIPTIONS, task).format(objects=objects),
    )


def digress(task: Task, labels: Sequence[str]) -> Proposal:
    sentences = [rotation(phrases.REMARKS, task), rotation(phrases.DIGRESSIONS, task, "digression")]
    if labels and task.cluster.needs[task.units[0]].understood:
        aside = rotation(phrases.ASIDES, task, "aside")
        sentences.insert(1, aside.format(label=rotation(labels, task, "label")))
    return Step(operator="L4", planner=RULES, text=" ".join(sentences))
