"""How much of a scripted server's capacity the client uses at its defaults.

python bench/concurrency.py

Each request has a COCO photograph of its own or, once those run out, a question of its own.
"""

import time
from itertools import cycle, islice

from common import coco_photographs
from slot_server import SECONDS_PER_REPLY, slot_server

from vlb.models.backends.openai import OpenAIModel
from vlb.models.chat import Chat
from vlb.models.requests import Picture, Request, user
from vlb.store.workspace import Workspace


def measure(slots, refuses, count):
    with Workspace.scratch() as workspace, slot_server(slots, refuses) as server:
        pictures = [Picture(workspace.images.put(p.read_bytes())) for p in coco_photographs(500)]
        requests = [
            Request(user(picture, f"Is there a number {number}?"), 16)
            for number, picture in enumerate(islice(cycle(pictures), count))
        ]
        settings = OpenAIModel(backend="openai", model="scripted", base_url=server.url)
        started = time.monotonic()
        replies = Chat("scripted", settings, workspace).ask(requests)
        seconds = time.monotonic() - started
    answered = sum(reply.text == "Yes" for reply in replies)
    share = count * SECONDS_PER_REPLY / slots / seconds
    print(
        f"{slots} slots, further requests {'refused' if refuses else 'queued'}: {answered} of "
        f"{count} answered in {seconds:.1f} s, {share:.1%} of capacity, "
        f"{server.statuses.count(429)} refusals",
        flush=True,
    )


if __name__ == "__main__":
    measure(64, refuses=False, count=1200)
    measure(64, refuses=True, count=1200)
    measure(4, refuses=True, count=240)
