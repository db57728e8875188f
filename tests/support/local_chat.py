"""Requests for a local model, and the ways of batching them."""

from dataclasses import replace

import pytest

from support.samples import noise
from vlb.grouping import group_by
from vlb.models.requests import Picture, Request, user

QUESTIONS = ["Is there a dog?", "Is there a big hat in it?", "Why?", "Is there a cat?"]


def varied_requests(*lead):
    asked = [user(*lead, question) for question in QUESTIONS]
    return [
        *(Request(messages, 6) for messages in asked),
        *(Request(messages, options=("A", "B", "C")) for messages in asked),
        Request(asked[0], continuations=("a dog", "two cats sleep")),
        Request(asked[1], 6, temperature=0.7, seed=3),
    ]


def answers(backend, requests):
    groups = list(group_by(requests, lambda request: request.lead).values())
    return {request: reply for batch in backend.answer(groups) for request, reply in batch.items()}


def as_on_a_gpu(backend, **limits):
    backend.batching = replace(backend.batching, is_accelerated=True, **limits)
    return backend


def assert_same_on_both_paths(backend, requests):
    """Shared prefixes are tried with the batches of a CPU, and with those of a GPU."""
    assert backend.shares_prefix
    backend.shares_prefix = False
    plain = answers(backend, requests)
    backend.shares_prefix = True
    for shared in (answers(backend, requests), answers(as_on_a_gpu(backend), requests)):
        for request in requests:
            assert (shared[request].text, shared[request].prompt_tokens) == (
                plain[request].text,
                plain[request].prompt_tokens,
            )
            assert shared[request].scores == pytest.approx(plain[request].scores, abs=1e-3)
    return shared


def one_question_each(workspace, shapes):
    """For each shape an image with a question to answer, and one with options."""
    pictures = [Picture(noise(workspace, 10 + n, shape)) for n, shape in enumerate(shapes * 2)]
    asked = [user(picture, QUESTIONS[n % 4]) for n, picture in enumerate(pictures)]
    return [
        *(Request(messages, 3 + n) for n, messages in enumerate(asked[: len(shapes)])),
        *(Request(messages, options=("A", "B", "C")) for messages in asked[len(shapes) :]),
    ]
