"""Runs one stage: STAGE [WILDCARD=VALUE ...] SPEC ... LOG, with one spec for each benchmark."""

import gc
import importlib
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Hashable, Sequence
from contextlib import nullcontext
from pathlib import Path

from vlb import credentials
from vlb.errors import VlbError, explain, located
from vlb.progress import NEXT_BENCHMARK, log

_INTERRUPTED = 128 + signal.SIGINT
_SECONDS_TO_UNWIND = 1.5


class _JobFormatter(logging.Formatter):
    """`vlb run` finds a job's warnings and errors in its log by their first word."""

    def __init__(self, label: str) -> None:
        super().__init__()
        self._label = label

    def format(self, record: logging.LogRecord) -> str:
        text = credentials.scrubbed(super().format(record), credentials.in_environment())
        if record.levelno == logging.WARNING:
            text = f"warning: {text.removeprefix('warning: ')}"
        return f"[{self._label}] {text}"


def main(arguments: Sequence[str]) -> int:
    stage, *words, log_path = arguments
    wildcards = dict(word.split("=", 1) for word in words if "=" in word)
    specs = [Path(word) for word in words if "=" not in word]
    label = " ".join([stage, *wildcards.values()])
    for handler in (logging.StreamHandler(), logging.FileHandler(log_path, "w", "utf-8")):
        handler.setFormatter(_JobFormatter(label))
        log.addHandler(handler)
    log.setLevel(logging.INFO)
    log.propagate = False
    # On a full disk the log file takes no line, and the cause must not drown in tracebacks.
    logging.raiseExceptions = False
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # A cancelled job unwinds, so that it stops any server it started.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt)
    try:
        _run(stage, specs, wildcards, Path(log_path))
    except KeyboardInterrupt:
        log.error("interrupted")
        return _INTERRUPTED
    except (VlbError, OSError) as error:
        log.error("error: %s", explain(error))
        return 1
    except Exception:
        log.exception("error: this is a fault in vlb; please report it")
        return 1
    return 0


def _run(stage: str, specs: Sequence[Path], wildcards: dict[str, str], log_path: Path) -> None:
    # What starting up allocates lives to the end, so searching it for garbage is wasted time.
    gc.disable()
    # These imports are slow enough for a Ctrl-C to fall among them.
    from vlb.config.base import validate
    from vlb.workflow.catalogue import STAGES
    from vlb.workflow.job import Job, Spec

    run = getattr(importlib.import_module(f"vlb.workflow.stages.{STAGES[stage].module}"), stage)
    loaded: dict[Hashable, object] = {}
    jobs = []
    for path in specs:
        spec = validate(Spec, json.loads(credentials.restored(path.read_text("utf-8"))))
        jobs.append(Job(spec, wildcards | {"benchmark": spec.benchmark}, log_path, loaded=loaded))
    gc.freeze()
    gc.enable()
    for job in jobs:
        job.require_gpus()
    for job in jobs:
        if len(jobs) > 1:
            log.info("%s%s", NEXT_BENCHMARK, job.spec.benchmark)
        with located(f"benchmark '{job.spec.benchmark}'") if len(jobs) > 1 else nullcontext():
            run(job)


def _interrupt(*_: object) -> None:
    """The job gets a moment to save its replies, but no busy thread can keep it alive."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    deadline = threading.Timer(_SECONDS_TO_UNWIND, os._exit, [_INTERRUPTED])
    deadline.daemon = True
    deadline.start()
    raise KeyboardInterrupt
