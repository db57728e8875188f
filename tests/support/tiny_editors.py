"""BrushNet and further pipelines of diffusers, with tiny random weights in published layouts."""

import json
import zlib

import diffusers as df
import numpy as np
import torch
import transformers as tf
from safetensors.torch import save_file

from support import tiny
from vlb.models.editors.brushnet_branch import Branch
from vlb.models.editors.jobs import EditJob
from vlb.store.masks import box_bitmap

QUICK = {"steps": 2, "resolution": 32}
UNET = {"block_out_channels": (8, 16, 16), "layers_per_block": 2, "norm_num_groups": 4}
BRUSHNET = UNET | {
    "_class_name": "BrushNetModel",
    "in_channels": 4,
    "conditioning_channels": 5,
    "down_block_types": ["DownBlock2D"] * 3,
    "mid_block_type": "MidBlock2D",
    "up_block_types": ["UpBlock2D"] * 3,
    "downsample_padding": 1,
    "flip_sin_to_cos": True,
    "freq_shift": 0,
    "act_fn": "silu",
    "norm_eps": 1e-5,
    "mid_block_scale_factor": 1,
}


def job(task="add", seed=1, name="dog", box=(10, 10, 21, 17), shape=(48, 80)):
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3), dtype=np.uint8)
    mask = box_bitmap(box, shape)
    return EditJob(task, pixels, ~mask if task == "outpaint" else mask, mask & False, seed, name)


def _by_name(model):
    """Weights that follow from their names, so no library's way of initialising changes them."""
    for name, weight in model.named_parameters():
        random = np.random.RandomState(zlib.crc32(name.removeprefix("text_model.").encode()))
        values = random.normal(
            0, weight[0].numel() ** -0.5 if weight.ndim > 1 else 0.1, weight.shape
        )
        weight.data = torch.tensor(values + ("norm" in name and "weight" in name)).float()
    return model


def _vae(**settings):
    return df.AutoencoderKL(
        block_out_channels=(4, 4, 4),
        norm_num_groups=2,
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        **settings,
    )


def _unet(**settings):
    return df.UNet2DConditionModel(
        sample_size=16,
        attention_head_dim=2,
        down_block_types=("CrossAttnDownBlock2D", "CrossAttnDownBlock2D", "DownBlock2D"),
        up_block_types=("UpBlock2D", "CrossAttnUpBlock2D", "CrossAttnUpBlock2D"),
        **UNET | settings,
    )


def _clip(kind=tf.CLIPTextModel):
    return kind(tf.CLIPTextConfig(**tiny.CLIP_TEXT, projection_dim=32))


def save_brushnet(folder):
    vae = _by_name(_vae())
    # With no variance, the authors' unseeded draw of the picture's latents is their mean.
    vae.quant_conv.bias.data[4:] = -100
    scheduler = df.PNDMScheduler(
        beta_start=0.00085, beta_end=0.012, beta_schedule="scaled_linear", steps_offset=1
    )
    unet = _by_name(_unet(cross_attention_dim=32))
    df.StableDiffusionPipeline(
        vae, _by_name(_clip()), tiny._clip_tokenizer(), unet, scheduler, None, None, None, False
    ).save_pretrained(folder / "base", variant="fp16")
    (folder / "brushnet").mkdir()
    (folder / "brushnet/config.json").write_text(json.dumps(BRUSHNET))
    weights = _by_name(Branch(BRUSHNET)).state_dict()
    save_file(weights, folder / "brushnet/diffusion_pytorch_model.safetensors")
    paths = {"model": str(folder / "brushnet"), "base": str(folder / "base")}
    return {"backend": "brushnet", **paths, **QUICK}


def _sdxl():
    unet = _unet(
        in_channels=9,
        layers_per_block=1,
        cross_attention_dim=64,
        addition_embed_type="text_time",
        addition_time_embed_dim=2,
        projection_class_embeddings_input_dim=44,
    )
    encoders = _clip(), _clip(tf.CLIPTextModelWithProjection)
    tokenizers = tiny._clip_tokenizer(), tiny._clip_tokenizer()
    scheduler = df.EulerDiscreteScheduler()
    return df.StableDiffusionXLInpaintPipeline(_vae(), *encoders, *tokenizers, unet, scheduler)


def _kontext():
    transformer = df.FluxTransformer2DModel(
        in_channels=16,
        num_layers=1,
        num_single_layers=1,
        attention_head_dim=16,
        num_attention_heads=1,
        joint_attention_dim=16,
        pooled_projection_dim=32,
        guidance_embeds=True,
        axes_dims_rope=(4, 6, 6),
    )
    t5 = tf.T5Config(vocab_size=300, d_model=16, d_kv=8, d_ff=16, num_layers=1, num_heads=1)
    return df.FluxKontextPipeline(
        scheduler=df.FlowMatchEulerDiscreteScheduler(),
        vae=_vae(shift_factor=0.1),
        text_encoder=_clip(),
        tokenizer=tiny._clip_tokenizer(),
        text_encoder_2=tf.T5EncoderModel(t5),
        tokenizer_2=tiny._tokenizer(),
        transformer=transformer,
    )


def _qwen():
    encoder, processor = tiny.ARCHITECTURES["qwen2_5_vl"]()
    transformer = df.QwenImageTransformer2DModel(
        in_channels=16,
        out_channels=4,
        num_layers=1,
        attention_head_dim=16,
        num_attention_heads=1,
        joint_attention_dim=32,
        axes_dims_rope=(4, 6, 6),
    )
    vae = df.AutoencoderKLQwenImage(
        base_dim=2,
        z_dim=4,
        dim_mult=[1, 1, 1, 1],
        num_res_blocks=1,
        latents_mean=[0.0] * 4,
        latents_std=[1.0] * 4,
    )
    scheduler = df.FlowMatchEulerDiscreteScheduler()
    return df.QwenImageEditPipeline(
        scheduler, vae, encoder, processor.tokenizer, processor, transformer
    )


def shrink_qwen_s_view(monkeypatch):
    """Its pipeline reads every picture at a megapixel, which takes a CPU too long."""
    name = "diffusers.pipelines.qwenimage.pipeline_qwenimage_edit.calculate_dimensions"
    monkeypatch.setattr(name, lambda *_: (64, 64, None))


def save_pipeline(name, folder):
    torch.manual_seed(0)
    {"sdxl": _sdxl, "kontext": _kontext, "qwen": _qwen}[name]().save_pretrained(folder)
    return {"backend": "diffusers", "model": str(folder), **QUICK}


def save_editor(name, folder):
    """The settings of the editor."""
    if name in ("diffusers", "powerpaint"):
        return tiny.save_inpainting(folder)[name]
    return save_brushnet(folder) if name == "brushnet" else save_pipeline(name, folder)
