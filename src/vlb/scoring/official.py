"""Each benchmark's own way of reading replies, flaws included."""

import re
import sys

from vlb.records import LETTERS
from vlb.scoring.items import Item


def pope(sample: Item, reply: str) -> str:
    """Anything without 'No', 'no' or 'not' in its first sentence is a yes, even 'NO' or nothing."""
    tokens = reply.partition(".")[0].replace(",", "").split(" ")
    return "yes" if {"No", "no", "not"}.isdisjoint(tokens) else "no"


def mme(sample: Item, reply: str) -> str | None:
    """Only the first four characters count, so 'Nothing' is a no."""
    start = reply.lower()[:4]
    return next((word for word in ("yes", "no") if word in start), None)


def vlmevalkit_choice(sample: Item, reply: str) -> str | None:
    """VLMEvalKit's rules for MMBench and SEED-Bench, without the language model it can call."""
    tokens = re.sub(r"[.()\[\],:;!*#{}]", " ", reply).split()
    letters = [letter for letter in sample.labels if letter in tokens]
    if len(letters) == 1 and letters[0] in tokens[-4:]:
        return letters[0]
    stated = re.search(r"(?i)answer\s+is\s+\**(?!(?-i:a)\s+[a-z])([a-d])\b", reply)
    if stated and stated[1].upper() in sample.labels:
        return stated[1].upper()
    if len(reply) > 2 * sum(map(len, sample.options)):
        return None
    quoted = [
        letter
        for letter, option in zip(LETTERS, sample.options, strict=False)
        if re.search(rf"(?<![\w-]){re.escape(option.lower())}(?![\w-])", reply.lower())
    ]
    return quoted[0] if len(quoted) == 1 else None


def vlmevalkit(sample: Item, reply: str) -> str | None:
    """For a table of any questions. A yes/no reply must hold exactly one of the two words."""
    if sample.kind != "yes_no":
        return (vlmevalkit_choice if sample.kind == "choice" else as_written)(sample, reply)
    said = {"yes", "no"}.intersection(re.findall(r"[\w']+", reply.lower()))
    return said.pop() if len(said) == 1 else None


def as_written(sample: Item, reply: str) -> str | None:
    return reply or None


def demon_normalise(text: str) -> str:
    text = result = re.sub(r"[\n\t]", " ", text).strip()
    has_thousands = re.search(r"\d,\d", text)
    for mark in ';/[]"{}()=+\\_-><@`,?!':
        deleted = has_thousands or f"{mark} " in text or f" {mark}" in text
        result = result.replace(mark, "" if deleted else " ")
    # The original passes a flag where a count belongs, and so stops after 32 periods.
    result = re.sub(r"\.(?!\d)", "", result, count=32)
    return result.strip("'").strip('"').strip().lower()


def demon(sample: Item, reply: str) -> str | None:
    """The choice nearest by TF-IDF, so an empty or unrelated reply selects the first."""
    if sample.kind != "choice":
        return reply or None
    said, options = demon_normalise(reply), [demon_normalise(option) for option in sample.options]
    if sample.has_picture_options:
        is_single = sum(f"image {letter}" in said for letter in "abcd") <= 1
        matches = [i for i, option in enumerate(options) if is_single and option[:7] == said[:7]]
        return LETTERS[matches[0]] if matches else None
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectors = TfidfVectorizer().fit_transform([said, *options])
        chosen = options[int((vectors[1:] @ vectors[0].T).toarray().argmax())]
    except ValueError:
        chosen = said
    # It compares normalised texts, so any option that reads like the right one is right.
    alike = [letter for letter, option in zip(LETTERS, options, strict=False) if option == chosen]
    return next((letter for letter in alike if letter in sample.answers), next(iter(alike), None))


def demon_rouge(reference: str, reply: str) -> float:
    """ROUGE-L as the `rouge` package has it, which counts distinct words."""
    from rouge import Rouge

    said, wanted = demon_normalise(reply), demon_normalise(reference)
    if not said.strip(". ") or not wanted.strip(". "):
        return 0.0
    # The package recurses once per word.
    sys.setrecursionlimit(
        max(sys.getrecursionlimit(), 1000 + len(said.split()) + len(wanted.split()))
    )
    return float(Rouge(["rouge-l"]).get_scores(said, wanted)[0]["rouge-l"]["f"])
