"""FOIL without prompting: by a captioner's likelihood, or by hiding each word in turn."""

import re
from collections.abc import Sequence

from vlb.inference.probing import Probe, likeliest
from vlb.language.grammar import WORD, plural, replace_span
from vlb.models.requests import Picture, Request, user
from vlb.records import Sample

_HIDDEN = "___"
_DESCRIBE = "Describe the image in one sentence."


def caption_request(sha: str | None, captions: Sequence[str]) -> Request:
    """Without an image, the captions are scored as bare text."""
    if sha is None:
        return Request((), continuations=tuple(captions))
    return Request(user(Picture(sha), _DESCRIBE), continuations=tuple(captions))


def _sample_request(sample: Sample, captions: Sequence[str]) -> Request:
    """A blind sample gets the same instruction, without the picture."""
    return Request(user(*_pictures(sample), _DESCRIBE), continuations=tuple(captions))


def _pictures(sample: Sample) -> list[Picture]:
    return [Picture(sha) for sha in sample.image_hashes[:1]]


def _swaps(caption: str, word: str, vocabulary: Sequence[str]) -> dict[str, str]:
    """The caption with each vocabulary word, in the same number, in place of `word`."""
    found = next(span for span in WORD.finditer(caption) if span[0].lower() == word)
    is_plural = word not in vocabulary and word in map(plural, vocabulary)
    forms = {other: plural(other) if is_plural else other for other in vocabulary}
    return {
        o: replace_span(caption, *found.span(), form) for o, form in forms.items() if form != word
    }


def by_likelihood(sample: Sample, vocabulary: Sequence[str]) -> Probe:
    """T1: a caption is a foil if a one-word change is likelier. T2: which word. T3: to what."""
    task = sample.groups["task"]
    caption = str(sample.meta["caption" if sample.answers == ["yes"] else "foil_caption"])
    if task == "T3":
        wrong = re.findall(r'"(\w+)"', sample.text)[0]
        swaps = _swaps(caption, wrong, vocabulary)
        return Probe(
            [_sample_request(sample, [*swaps.values()])], lambda s: likeliest([*swaps], s[0])
        )
    known = {form for word in vocabulary for form in (word, plural(word))}
    spoken = dict.fromkeys(span[0].lower() for span in WORD.finditer(caption))
    suspects = [word for word in spoken if word in known] if task == "T1" else sample.candidates
    # One request per word, so that the tasks on one caption share them.
    requests = [
        _sample_request(sample, [*_swaps(caption, w, vocabulary).values()]) for w in suspects
    ]
    if task != "T1":
        return Probe(requests, lambda scores: likeliest(suspects, [max(own) for own in scores]))
    return Probe(
        [_sample_request(sample, [caption]), *requests],
        lambda scores: "no" if any(max(own) > scores[0][0] for own in scores[1:]) else "yes",
    )


def by_occlusion(sample: Sample) -> Probe:
    """T2: the wrong word is the one whose hiding makes the caption most acceptable."""
    caption = str(sample.meta["foil_caption"])
    requests = []
    for word in sample.candidates:
        hidden = re.sub(rf"(?<![A-Za-z]){word}(?![A-Za-z])", _HIDDEN, caption, flags=re.IGNORECASE)
        question = f'Is this caption accurate for the image? "{hidden}" Please answer YES or NO.'
        requests.append(Request(user(*_pictures(sample), question), options=("yes", "no")))
    return Probe(requests, lambda scores: likeliest(sample.candidates, [yes for yes, _ in scores]))
