"""From a checkpoint's folder to a model and its processor."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from vlb.errors import VlbError, require, some_of
from vlb.models.backends.transformers import TransformersModel
from vlb.models.local.startup import reuse_freed_memory
from vlb.models.weights import loading


def load(
    settings: TransformersModel, folders: Sequence[Path], device: str, cpu_dtype: str
) -> tuple[Any, Any]:
    """`folders` holds the model, then its adapter if it has one."""
    folder, *adapters = folders
    trust = {"trust_remote_code": settings.trust_remote_code}
    with loading(settings.model) as transformers:
        _refuse_own_vision_code(transformers, folder, settings.model)
        config = transformers.AutoConfig.from_pretrained(folder, **trust)
        model_class, processor_class = (
            (transformers.AutoModelForImageTextToText, transformers.AutoProcessor)
            if hasattr(config, "vision_config")
            else (transformers.AutoModelForCausalLM, transformers.AutoTokenizer)
        )
        is_spread = device == "cuda" and (settings.gpus or 1) > 1
        model, report = model_class.from_pretrained(
            folder,
            dtype=cpu_dtype if settings.dtype == "auto" and device == "cpu" else settings.dtype,
            device_map="auto" if is_spread else device,
            output_loading_info=True,
            **trust,
        )
        # transformers fills such gaps with random numbers, which would score as a bad model.
        if missing := sorted(report["missing_keys"]):
            raise VlbError(
                f"{settings.model} lacks weights that its architecture needs: {some_of(missing, 3)}"
            )
        for adapter in adapters:
            adapted = require("peft", "models").PeftModel.from_pretrained(model, adapter)
            model = adapted.merge_and_unload()
        processor = processor_class.from_pretrained(folder, **settings.processor, **trust)
    if device == "cpu":
        reuse_freed_memory()
        _lay_out_patches_in_rows(model)
        _compute_logits_in_float32(model)
    return model.eval(), processor


def _refuse_own_vision_code(transformers: Any, folder: Path, name: str) -> None:
    """Phi-3.5-vision and its like would load as language models, and each takes images its way."""
    config, _ = transformers.PreTrainedConfig.get_config_dict(folder)
    architecture, own_classes = config.get("model_type"), config.get("auto_map", {})
    if (
        own_classes
        and architecture not in transformers.CONFIG_MAPPING
        and "AutoModelForImageTextToText" not in own_classes
        and any((folder / f"{stem}_config.json").exists() for stem in ("preprocessor", "processor"))
    ):
        raise VlbError(
            f"{name} takes images through code of its own ('{architecture}'), which this back end "
            "cannot drive; use 'backend: vllm', or a copy converted for transformers"
        )


def _compute_logits_in_float32(model: Any) -> None:
    """bfloat16 rounds a logit near 20 to an eighth, which makes ties and coarse probabilities."""
    head = model.get_output_embeddings()
    if head is not None and model.dtype != torch.float32:
        # Its weights may be the input embeddings too.
        head = copy.deepcopy(head).float()
        head.register_forward_pre_hook(lambda _module, inputs: inputs[0].float())
        model.set_output_embeddings(head)


def _lay_out_patches_in_rows(model: Any) -> None:
    """SigLIP's embeddings are transposed in memory. Every residual sum would inherit that, and
    every layer would copy it twice."""

    def in_rows(_module: Any, _inputs: Any, output: Any) -> Any:
        return output.contiguous() if torch.is_tensor(output) else output

    for module in model.modules():
        if type(module).__name__.endswith("VisionEmbeddings"):
            module.register_forward_hook(in_rows)
