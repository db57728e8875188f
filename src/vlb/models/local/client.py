"""Answers requests with a transformers model in this process."""

import math
import operator
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch

from vlb.errors import VlbError
from vlb.grouping import batches
from vlb.models.backends.transformers import TransformersModel
from vlb.models.local.batching import Batching, Bundle
from vlb.models.local.checkpoints import load
from vlb.models.local.decoding import Decoding, Vocabulary, checked_logits
from vlb.models.local.prompting import Prompter
from vlb.models.local.rows import Prepared, Preparer, Row
from vlb.models.local.runners import Plain, Runner, SharedPrefixes
from vlb.models.requests import Reply, Request, option_reply
from vlb.models.weights import pick_device
from vlb.progress import log
from vlb.store.workspace import Workspace

# The architectures on which the tests compare shared prefixes with the plain path.
SHARES_PREFIX = frozenset({
    "gemma3", "gpt2", "idefics3", "internvl", "llama", "llava", "llava_onevision", "qwen2_5_vl",
    "qwen2_vl", "qwen3_vl", "smolvlm",
})  # fmt: skip
_MOST_OF_THE_MASS = 0.5


class LocalClient:
    def __init__(
        self, settings: TransformersModel, folders: Sequence[Path], workspace: Workspace
    ) -> None:
        """`folders` holds the model, then its adapter if it has one."""
        device = pick_device(settings.device)
        self._model, processor = load(settings, folders, device, workspace.cpu_dtype)
        config = self._model.config
        context = getattr(config.get_text_config(), "max_position_embeddings", None) or math.inf
        self._prompter = Prompter(processor, device, self._model.dtype, settings.reasoning_effort)
        self._preparer = Preparer(self._prompter, workspace.images, context)
        self._vocabulary = Vocabulary(self._prompter.tokenizer, self._model)
        self.batching = Batching.of(self._model, settings.batch_size)
        self.shares_prefix = config.model_type in SHARES_PREFIX
        if not self.shares_prefix:
            log.warning(
                "%s: a shared image prefix is not verified for the architecture '%s', so each "
                "question runs on its own",
                settings.model,
                config.model_type,
            )

    def close(self) -> None:
        del self._model
        torch.cuda.empty_cache()

    def answer(self, groups: Sequence[Sequence[Request]]) -> Iterator[dict[Request, Reply]]:
        reply_lengths = deque([1], maxlen=self.batching.most_rows)
        for bundle in self.batching.bundles(self._prepared(groups), lambda: fmean(reply_lengths)):
            for replies in self._answer_within_memory(bundle):
                reply_lengths.extend(reply.reply_tokens or 1 for reply in replies.values())
                yield replies

    def _prepared(self, groups: Sequence[Sequence[Request]]) -> Iterator[Prepared]:
        # Under a sliding window, tails of different lengths might not go together.
        ends_with_images = self.batching.is_accelerated and self.batching.window == math.inf
        for group in groups:
            # Text-only requests form one large group; parts of it reach the cache as they finish.
            step = len(group) if group[0].pictures else 16 * self.batching.most_rows
            for requests in batches(group, step):
                yield from self._preparer.prepare(requests, self.shares_prefix, ends_with_images)

    def _answer_within_memory(self, bundle: Bundle) -> Iterator[dict[Request, Reply]]:
        """Yields each part's replies as soon as it has them all."""
        yield from (part.errors for part in bundle if not part.rows)
        part_of = {row.request: part for part in bundle for row in part.rows}
        request_counts = Counter(part_of.values())
        unfinished: dict[Prepared, dict[Request, Reply]] = {part: {} for part in request_counts}
        # The next try comes after this block, where the traceback still holds the tensors.
        with suppress(torch.OutOfMemoryError):
            for row, reply in self._replies(bundle):
                part, counted = part_of[row.request], {"prompt_tokens": row.prompt_tokens}
                unfinished[part][row.request] = reply.model_copy(update=counted)
                if len(unfinished[part]) == request_counts[part]:
                    yield part.errors | unfinished.pop(part)
        if not unfinished:
            return
        if len(bundle) == 1:
            raise VlbError(
                "the GPU ran out of memory on one image's questions; lower 'batch_size', limit "
                "the image's size in 'processor', or raise 'gpus'"
            )
        for half in batches(list(unfinished), math.ceil(len(unfinished) / 2)):
            yield from self._answer_within_memory(half)

    @torch.inference_mode()
    def _replies(self, bundle: Bundle) -> Iterator[tuple[Row, Reply]]:
        """Yields one row of each request, with its reply."""
        rows = [row for part in bundle for row in part.rows]
        shared = [row for row in rows if row.prefix.is_shared]
        prefixes = list(dict.fromkeys(row.prefix for row in shared))
        on_prefixes = SharedPrefixes(self._model, prefixes, together=self.batching.is_accelerated)
        work: list[tuple[Runner, list[Row]]] = [
            *((on_prefixes, batch) for batch in self.batching.batches(shared)),
            *((Plain(self._model), [row]) for row in rows if not row.prefix.is_shared),
        ]
        likelihoods: dict[Request, dict[int, float]] = defaultdict(dict)
        for runner, batch in work:
            if batch[0].request.continuations:
                for row, total in zip(batch, _log_likelihoods(runner, batch), strict=True):
                    totals = likelihoods[row.request]
                    totals[row.continuation] = total
                    if len(totals) == len(row.request.continuations):
                        yield row, Reply(scores=[totals[number] for number in sorted(totals)])
            elif batch[0].request.options:
                yield from zip(batch, _choose(runner, batch), strict=True)
            else:
                row_of = {Decoding(row.request, self._vocabulary): row for row in batch}
                for decoding in runner.generate(batch, list(row_of)):
                    yield row_of[decoding], decoding.reply()


def _choose(runner: Runner, batch: list[Row]) -> list[Reply]:
    logits = runner.last_logits(batch, 1)  # (rows, 1, vocabulary)
    masses = {
        row.request: _option_masses(row, next_logits)
        for row, next_logits in zip(batch, logits[:, 0], strict=True)
    }
    if undecided := [row for row in batch if sum(masses[row.request]) < _MOST_OF_THE_MASS]:
        for request, later in _masses_after_lead_in(runner, undecided).items():
            masses[request] = list(map(operator.add, masses[request], later))
    return [option_reply(row.request.options, masses[row.request]) for row in batch]


def _masses_after_lead_in(runner: Runner, batch: list[Row]) -> dict[Request, list[float]]:
    """The probability of the lead-in and the option together, so no answer is forced."""
    count = 1 + max(len(row.lead_in) for row in batch)
    led_in = [replace(row, tail=[*row.tail, *row.lead_in]) for row in batch]
    masses = {}
    for row, logits in zip(batch, runner.last_logits(led_in, count), strict=True):
        chance = math.exp(_log_likelihood(logits[:-1], row.lead_in))
        masses[row.request] = [chance * mass for mass in _option_masses(row, logits[-1])]
    return masses


def _option_masses(row: Row, logits: torch.Tensor) -> list[float]:
    chances = checked_logits(logits).softmax(dim=-1)  # (vocabulary,)
    return [float(chances[ids].sum()) for ids in row.option_ids]


def _log_likelihoods(runner: Runner, batch: list[Row]) -> list[float]:
    logits = runner.last_logits(batch, max(len(row.targets) for row in batch))
    return [
        _log_likelihood(row_logits, row.targets)
        for row, row_logits in zip(batch, logits, strict=True)
    ]


def _log_likelihood(logits: torch.Tensor, tokens: Sequence[int]) -> float:
    """`logits` is (positions, vocabulary), and its last positions predict `tokens`."""
    scores = checked_logits(logits[len(logits) - len(tokens) :]).log_softmax(dim=-1)
    return float(scores[range(len(tokens)), list(tokens)].sum())
