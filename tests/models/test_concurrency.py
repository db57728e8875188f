"""The limit on requests in flight: on simulated servers, and through the client on a real one."""

import heapq
import random
import threading
import time
from collections import deque
from dataclasses import dataclass

import pytest
from support.samples import chat_of, questions
from support.server import Raw

from vlb.models.served.concurrency import Concurrency

TIMEOUT, PAUSE = 300, 0.6


@dataclass
class Run:
    share_of_capacity: float
    refusals: int
    longest_delay: float
    limits: list


def simulate(slots, seconds_of, count=1200, refuses=False, stated=None):
    """A server whose further requests wait or are refused. A refusal pauses the client."""
    concurrency, now, work = Concurrency(stated, TIMEOUT, 0), 0, 0
    serving, waiting, limits = [], deque(), []
    sent = refusals = longest = 0

    def serve(sent_at):
        nonlocal work
        seconds = seconds_of(len(limits))
        work += seconds
        heapq.heappush(serving, (now + seconds, sent_at))

    while len(limits) < count:
        while sent < count and len(serving) + len(waiting) < concurrency.limit:
            if len(serving) < slots:
                serve(now)
            elif refuses:
                refusals += 1
                concurrency.note_refusal(len(serving))
                now += PAUSE
                break
            else:
                waiting.append(now)
            sent += 1
        finished, sent_at = heapq.heappop(serving)
        now, longest = max(now, finished), max(longest, finished - sent_at)
        concurrency.note_reply(now)
        limits.append(concurrency.limit)
        if waiting:
            serve(waiting.popleft())
    return Run(work / slots / now, refusals, longest, limits)


def test_a_large_server_is_filled_quickly():
    assert simulate(64, lambda _: 1).share_of_capacity > 0.85


@pytest.mark.parametrize("seed", range(20))
def test_replies_of_very_different_lengths_are_not_taken_for_a_queue(seed):
    chance = random.Random(seed)
    run = simulate(64, lambda _: chance.lognormvariate(0, 1), count=6000)
    assert run.share_of_capacity > 0.65


@pytest.mark.parametrize("slots", [1, 4, 20, 64])
def test_it_settles_at_what_a_server_admits(slots):
    run = simulate(slots, lambda _: 1, count=3000, refuses=True)
    assert run.refusals < 0.025 * 3000
    assert run.share_of_capacity > 0.8


def test_a_slow_server_s_queue_stays_within_the_timeout():
    run = simulate(1, lambda _: 30, count=200)
    assert run.longest_delay < TIMEOUT
    assert run.limits[-1] <= 4


def test_growing_delays_lower_the_limit():
    run = simulate(4, lambda done: 1 if done < 300 else 2, count=600)
    assert 16 <= run.limits[299] <= 24
    assert min(run.limits[300:]) < 16


def test_it_recovers_when_the_questions_become_slower_for_good():
    run = simulate(64, lambda done: 1 if done < 600 else 10, count=3000)
    assert run.limits[-1] >= 64


def test_a_stated_limit_never_changes():
    assert set(simulate(4, lambda _: 1, refuses=True, stated=6).limits) == {6}
    assert set(simulate(64, lambda _: 1, stated=6).limits) == {6}


def test_the_client_grows_beyond_its_first_limit(server, workspace):
    together = threading.Barrier(20)

    def script(call):
        if server.calls.index(call) in range(8, 28):
            together.wait(60)
        return "ok"

    server.script = script
    replies = chat_of(server.settings(), workspace).ask(questions(40))
    assert {reply.text for reply in replies} == {"ok"}


def test_the_client_loses_nothing_to_a_server_that_admits_four(server, workspace, clock):
    slots = threading.Semaphore(4)

    def script(call):
        if not slots.acquire(blocking=False):
            return Raw(429, {})
        time.sleep(0.03)
        slots.release()
        return call.text

    server.script, asked = script, questions(120)
    replies = chat_of(server.settings(retries=4), workspace).ask(asked)
    assert [reply.text for reply in replies] == [r.messages[0].content[0] for r in asked]
    assert len(server.calls) <= 120 + 12
