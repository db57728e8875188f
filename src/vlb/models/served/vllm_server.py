"""`vllm serve`, started at the first request that the cache lacks and stopped with the job."""

import atexit
import ctypes
import json
import math
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from vlb import credentials
from vlb.errors import VlbError
from vlb.models.backends.vllm import VllmModel
from vlb.models.chat import Chat
from vlb.models.gpus import cuda_of_program, dotted, find_program
from vlb.models.requests import Reply, Request
from vlb.models.served.budget import Budget
from vlb.models.served.client import ApiClient
from vlb.models.served.connection import Endpoint
from vlb.models.served.vllm_log import ServerLog
from vlb.progress import log

_HOST = "127.0.0.1"
_GRACE_SECONDS, _GRACE_AFTER_CTRL_C = 20, 1
_MOST_TIMEOUT_FACTOR = 3
_PR_SET_PDEATHSIG = 1
_ON_THE_CPU = {
    "VLLM_TARGET_DEVICE": "cpu",
    # In GiB. Otherwise vLLM wants nearly all of the machine's memory, and stops if that is in use.
    "VLLM_CPU_KVCACHE_SPACE": "4",
    # Other jobs share the cores.
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
    "OMP_WAIT_POLICY": "PASSIVE",
    # Its processes talk on loopback.
    "VLLM_HOST_IP": _HOST,
}


def serve_arguments(
    settings: VllmModel, folder: Path, port: int, images: int, cpu_dtype: str
) -> list[str]:
    return [
        *("serve", str(folder), "--host", _HOST, "--port", str(port)),
        *("--tensor-parallel-size", str(settings.gpus or 1), "--enable-prefix-caching"),
        # vLLM would reserve memory for a video.
        *("--limit-mm-per-prompt", json.dumps({"image": images, "video": 0})),
        # For a chat template that takes a plain string, it would move all pictures to the front.
        "--interleave-mm-strings",
        # Otherwise a checkpoint's own sampling defaults would apply under ours.
        *("--generation-config", "vllm"),
        *("--max-model-len", str(settings.max_model_len or "auto")),
        # On a CPU, compiling the model takes minutes.
        *(() if settings.gpus else ("--enforce-eager", "--dtype", cpu_dtype)),
        *(("--trust-remote-code",) if settings.trust_remote_code else ()),
        *settings.args,
    ]


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind((_HOST, 0))
        return int(probe.getsockname()[1])


def _without_unsuitable_nvcc(settings: VllmModel) -> dict[str, str]:
    """Returns the variables that hide an nvcc for another CUDA than vLLM's.

    FlashInfer compiles with any nvcc that it finds. With none, vLLM uses its own kernels.
    """
    home = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    on_path = None if home else shutil.which("nvcc")
    nvcc = on_path or shutil.which(Path(home or "/usr/local/cuda", "bin", "nvcc"))
    cuda = cuda_of_program(settings.command)
    if nvcc is None or cuda is None:
        return {}
    said = subprocess.run([nvcc, "--version"], capture_output=True, text=True).stdout
    if re.search(rf"release {cuda[0]}\.", said):
        return {}
    log.warning(
        "warning: %s is not for CUDA %s, so vLLM runs without FlashInfer's kernels",
        nvcc,
        dotted(cuda),
    )
    return {"CUDA_HOME": os.devnull}


class _Server:
    def __init__(
        self, settings: VllmModel, folder: Path, images: int, cpu_dtype: str, log_path: Path | None
    ) -> None:
        program = find_program(settings.command)
        self.images, self._port, key = images, _free_port(), secrets.token_hex(24)
        self.endpoint = Endpoint(f"http://{_HOST}:{self._port}/v1", str(folder), key, is_ours=True)
        self._log = ServerLog(log_path, {key, *credentials.found_in(settings.model_dump())})
        # Like a retried job's time and memory, it is doubled and then tripled.
        factor = min(1 + self._log.earlier_timeouts, _MOST_TIMEOUT_FACTOR)
        self._startup_seconds = factor * settings.startup_timeout
        environment = {
            # vLLM's own limit, of ten minutes, would come before ours.
            "VLLM_ENGINE_READY_TIMEOUT_S": str(math.ceil(self._startup_seconds)),
            "VLLM_NO_USAGE_STATS": "1",
            **({} if settings.gpus else _ON_THE_CPU),
            **os.environ,
            **_without_unsuitable_nvcc(settings),
            # In the environment the key is hidden from other users' process lists.
            "VLLM_API_KEY": key,
        }
        prctl = getattr(ctypes.CDLL(None), "prctl", None)
        self._process = subprocess.Popen(
            [program, *serve_arguments(settings, folder, self._port, images, cpu_dtype)],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._log.file,
            stderr=subprocess.STDOUT,
            process_group=0,
            # Even a job that is killed outright then takes its server with it.
            preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)) if prctl else None,
        )
        atexit.register(self.stop)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + self._startup_seconds
        while not self._is_healthy():
            if self._process.poll() is not None:
                raise self.failure("vllm serve did not start")
            if time.monotonic() > deadline:
                self._log.note_timeout()
                raise self.failure(
                    f"vllm serve was not ready after {self._startup_seconds:g} s (startup_timeout)"
                )
            time.sleep(0.25)

    def _is_healthy(self) -> bool:
        try:
            with closing(HTTPConnection(_HOST, self._port, timeout=5)) as connection:
                connection.request("GET", "/health")
                return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False

    def failure(self, what: str) -> VlbError:
        """Returns the error to raise. If the server has stopped, that is the cause."""
        if (status := self._process.poll()) is not None:
            what = f"vllm serve stopped with status {status}"
        return VlbError(self._log.explain(what))

    def stop(self, grace: float = _GRACE_SECONDS) -> None:
        """Ends the whole process group, as vLLM's workers can outlive it and hold the GPUs."""
        atexit.unregister(self.stop)
        for sign in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(self._process.pid, sign)
                self._process.wait(grace)
        self._log.close()


class VllmClient:
    def __init__(self, settings: VllmModel, folder: Path, chat: Chat) -> None:
        self._settings, self._folder, self._chat = settings, folder, chat
        job_log = chat.workspace.job_log
        self._log_path = job_log and job_log.with_suffix(f".vllm-{chat.name}.log")
        self._server: _Server | None = None

    def answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[dict[Request, Reply]]:
        try:
            yield from self._answer(groups)
        except KeyboardInterrupt:
            self.close(grace=_GRACE_AFTER_CTRL_C)
            raise

    def _answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[dict[Request, Reply]]:
        images = max(1, *(len(group[0].pictures) for group in groups))
        if self._server is None or self._server.images < images:
            self.close()
            log.info("starting vllm serve for %s", self._settings.model)
            cpu_dtype = self._chat.workspace.cpu_dtype
            self._server = _Server(self._settings, self._folder, images, cpu_dtype, self._log_path)
            self._server.wait_until_ready()
        client = ApiClient(self._settings, self._server.endpoint, Budget(), self._chat)
        try:
            yield from client.answer(groups)
        except VlbError as error:
            raise self._server.failure(str(error)) from None

    def close(self, grace: float = _GRACE_SECONDS) -> None:
        if self._server:
            self._server.stop(grace)
            self._server = None
