"""Editors on diffusers: any inpainting pipeline, and PowerPaint v1 with its task tokens."""

import inspect
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from vlb.config.bootstrap import DiffusersEditor, PowerPaintEditor
from vlb.errors import VlbError, did_you_mean, require
from vlb.grouping import group_by
from vlb.hashing import code_digest
from vlb.language.grammar import indefinite
from vlb.models.editors.jobs import EditJob, Refusal
from vlb.models.weights import checkpoints_of, loading, pick_device
from vlb.store.hub import Hub
from vlb.store.masks import grow
from vlb.store.pixels import Pixels

_FLAWS = "blurry, distorted, low quality, cropped, watermark, text"
# The pipeline repaints this far past the mask, so that both sides of the seam come from it.
_OVERLAP = {"add": 0, "remove": 4, "outpaint": 10}
_GRID = 16


class Diffusers:
    def __init__(self, settings: DiffusersEditor | PowerPaintEditor, hub: Hub) -> None:
        self._settings = settings
        self._hub = hub
        self.batch_size = settings.batch_size

    @cached_property
    def _identity(self) -> object:
        transport = {"model", "base", "revision", "device", "batch_size"}
        return [
            self._settings.model_dump(exclude=transport),
            [self._hub.revision(checkpoint) for checkpoint in checkpoints_of(self._settings)],
            code_digest("models/editors/diffusion.py"),
        ]

    def identity(self, job: EditJob) -> object:
        return self._identity

    def paint(self, jobs: Sequence[EditJob]) -> list[Pixels | Refusal]:
        results: dict[int, Pixels | Refusal] = {}
        alike = group_by(range(len(jobs)), lambda i: (jobs[i].task, self._working_size(jobs[i])))
        for (_, size), numbers in alike.items():
            results |= zip(numbers, self._run([jobs[i] for i in numbers], size), strict=True)
        return [results[number] for number in range(len(jobs))]

    def _working_size(self, job: EditJob) -> tuple[int, int]:
        height, width = job.mask.shape
        # The cap on the longer side keeps a panorama within memory.
        scale = self._settings.resolution / max(min(height, width), max(height, width) / 3)
        columns, rows = (max(1, round(side * scale / _GRID)) for side in (width, height))
        return columns * _GRID, rows * _GRID

    def _run(self, jobs: list[EditJob], size: tuple[int, int]) -> list[Pixels | Refusal]:
        torch = require("torch", "edit")
        masks = [Image.fromarray(grow(j.mask, _OVERLAP[j.task])).convert("L") for j in jobs]
        with torch.inference_mode():
            output = self._pipeline(
                **{
                    "image": [Image.fromarray(job.pixels).resize(size) for job in jobs],
                    "mask_image": [mask.resize(size, Image.Resampling.NEAREST) for mask in masks],
                    "width": size[0],
                    "height": size[1],
                    "num_inference_steps": self._settings.steps,
                    # CPU generators draw the same noise whatever the device and the batch.
                    "generator": [torch.Generator().manual_seed(job.seed) for job in jobs],
                    **self._accepted(strength=1.0),
                    **self._conditioning(jobs),
                }
            )
        flagged = getattr(output, "nsfw_content_detected", None) or [False] * len(jobs)
        return [
            Refusal("the pipeline returned a black frame, as its safety checker does")
            if blocked or not np.asarray(image).any()
            else np.asarray(
                image.convert("RGB").resize(job.mask.shape[::-1], Image.Resampling.LANCZOS)
            )
            for job, image, blocked in zip(jobs, output.images, flagged, strict=True)
        ]

    def _accepted(self, **arguments: Any) -> dict[str, Any]:
        known = inspect.signature(self._pipeline.__call__).parameters
        return {
            name: value for name, value in arguments.items() if name in known and value is not None
        }

    def _conditioning(self, jobs: list[EditJob]) -> dict[str, Any]:
        assert isinstance(self._settings, DiffusersEditor)
        adds = jobs[0].task == "add"
        empty = "an empty background that continues the scene"
        return {
            "prompt": [f"a photo of {indefinite(j.object or '')}" if adds else empty for j in jobs],
            **self._accepted(
                negative_prompt=[
                    _FLAWS if adds else f"{job.object or 'people, animals'}, objects, {_FLAWS}"
                    for job in jobs
                ],
                guidance_scale=self._settings.guidance,
            ),
            **self._settings.arguments,
        }

    @cached_property
    def _pipeline(self) -> Any:
        torch, diffusers = require("torch", "edit"), require("diffusers", "edit")
        diffusers.logging.disable_progress_bar()
        device = pick_device(self._settings.device)
        folders = [self._hub.path(checkpoint) for checkpoint in checkpoints_of(self._settings)]
        with loading(self._settings.model):
            pipeline = self._load(diffusers, folders, self._dtype(torch, device, folders[-1]))
        if "mask_image" not in inspect.signature(pipeline.__call__).parameters:
            raise VlbError(
                f"{type(pipeline).__name__} takes no mask; set 'pipeline' to an inpainting class"
            )
        pipeline.set_progress_bar_config(disable=True)
        return pipeline.to(device)

    @staticmethod
    def _dtype(torch: Any, device: str, folder: Path) -> Any:
        if not device.startswith("cuda"):
            return torch.float32
        # Transformer pipelines such as FLUX overflow in float16.
        return torch.bfloat16 if (folder / "transformer").is_dir() else torch.float16

    def _load(self, diffusers: Any, folders: list[Path], dtype: Any) -> Any:
        assert isinstance(self._settings, DiffusersEditor)
        name = self._settings.pipeline
        if name not in dir(diffusers):
            known = (n for n in dir(diffusers) if "Inpaint" in n or "Fill" in n)
            raise VlbError(f"diffusers has no pipeline '{name}'; {did_you_mean(name, known)}")
        pipeline_class = getattr(diffusers, name)
        return pipeline_class.from_pretrained(
            folders[0], dtype=dtype, variant=self._settings.variant
        )


class PowerPaint(Diffusers):
    """Stable Diffusion inpainting with PowerPaint's UNet, and ten learned embeddings per task."""

    _TASKS = ("P_ctxt", "P_shape", "P_obj")
    _EMBEDDING = "embeddings.token_embedding."

    def _load(self, diffusers: Any, folders: list[Path], dtype: Any) -> Any:
        load_file = require("safetensors.torch", "edit").load_file
        own, base = folders
        pipeline = diffusers.StableDiffusionInpaintPipeline.from_pretrained(
            base, dtype=dtype, variant=self._settings.variant
        )
        pipeline.unet.load_state_dict(load_file(own / "unet" / "unet.safetensors"))
        self._load_text_encoder(
            pipeline.text_encoder, load_file(own / "text_encoder" / "text_encoder.safetensors")
        )
        return pipeline

    def _load_text_encoder(self, encoder: Any, saved: dict[str, Any]) -> None:
        state = {
            key.removeprefix("text_model."): value
            for key, value in saved.items()
            if not key.endswith("position_ids")
        }
        names = ["wrapped.weight", *(f"trainable_embeddings.{task}" for task in self._TASKS)]
        if missing := [name for name in names if self._EMBEDDING + name not in state]:
            raise VlbError(f"{self._settings.model} is not PowerPaint v1: it lacks {missing[0]}")
        blocks = [state.pop(self._EMBEDDING + name) for name in names]
        ends = np.cumsum([len(block) for block in blocks]).tolist()
        self._task_ids = {t: list(range(*ends[i : i + 2])) for i, t in enumerate(self._TASKS)}
        state[self._EMBEDDING + "weight"] = require("torch", "edit").cat(blocks)
        encoder.resize_token_embeddings(ends[-1], mean_resizing=False)
        getattr(encoder, "text_model", encoder).load_state_dict(state)

    def token_ids(self, text: str, task: str) -> list[int]:
        """Built directly: a tokenizer would read 'P_obj' as ordinary text."""
        tokenizer, learned = self._pipeline.tokenizer, self._task_ids[task]
        length = self._pipeline.text_encoder.config.max_position_embeddings
        words = tokenizer(text, add_special_tokens=False)["input_ids"][: length - len(learned) - 2]
        ids = [tokenizer.bos_token_id, *words, *learned, tokenizer.eos_token_id]
        return ids + [tokenizer.pad_token_id] * (length - len(ids))

    def _encode(self, texts: list[str], task: str) -> Any:
        encoder = self._pipeline.text_encoder
        ids = [self.token_ids(text, task) for text in texts]
        return encoder(require("torch", "edit").tensor(ids, device=encoder.device))[0]

    def _conditioning(self, jobs: list[EditJob]) -> dict[str, Any]:
        adds = jobs[0].task == "add"
        prompts = [job.object or "" if adds else "empty scene blur" for job in jobs]
        guidance = self._settings.guidance
        return {
            "prompt_embeds": self._encode(prompts, "P_obj" if adds else "P_ctxt"),
            "negative_prompt_embeds": self._encode([_FLAWS if adds else ""] * len(jobs), "P_obj"),
            "guidance_scale": guidance if guidance is not None else 7.5 if adds else 10.0,
        }
