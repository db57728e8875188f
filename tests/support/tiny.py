"""Real architectures with tiny random weights, saved in their published layouts."""

import torch
import transformers as tf
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

TEXT = {
    "vocab_size": 300,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "initializer_range": 0.3,
    "bos_token_id": 256,
    "eos_token_id": 257,
    "pad_token_id": 258,
}
VISION = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "image_size": 32,
    "patch_size": 8,
}


def _tokenizer(**special):
    vocabulary = {c: i for i, c in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}
    inner = Tokenizer(models.BPE(vocabulary, []))
    inner.pre_tokenizer, inner.decoder = (
        pre_tokenizers.ByteLevel(add_prefix_space=False),
        decoders.ByteLevel(),
    )
    inner.add_special_tokens(["<s>", "</s>", "<pad>", *special.values()])
    return tf.PreTrainedTokenizerFast(
        tokenizer_object=inner,
        bos_token="<s>",
        eos_token="</s>",
        pad_token="<pad>",
        extra_special_tokens=special,
    )


def _template(image):
    return (
        "<s>{% for m in messages %}{{ m.role }}: {% for part in m.content %}"
        f"{{{{ part.text if part.type == 'text' else '{image}' }}}}"
        "{% endfor %}\n{% endfor %}assistant:"
    )


def _llava():
    images = tf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32)
    processor = tf.LlavaProcessor(
        images,
        _tokenizer(image_token="<image>"),
        patch_size=8,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
        chat_template=_template("<image>"),
    )
    config = tf.LlavaConfig(
        vision_config=tf.CLIPVisionConfig(**VISION),
        text_config=tf.LlamaConfig(**TEXT),
        image_token_index=259,
    )
    return tf.LlavaForConditionalGeneration(config), processor


def _qwen(prefix, vision, videos=tf.Qwen2VLVideoProcessor):
    tokenizer = _tokenizer(
        image_token="<|image_pad|>",
        video_token="<|video_pad|>",
        start="<|vision_start|>",
        end="<|vision_end|>",
    )
    images = tf.Qwen2VLImageProcessor(size={"shortest_edge": 56 * 56, "longest_edge": 112 * 112})
    template = _template("<|vision_start|><|image_pad|><|vision_end|>")
    processor = getattr(tf, f"{prefix}Processor")(
        images, tokenizer, videos(), chat_template=template
    )
    rope = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
    ids = {
        "image_token_id": 259,
        "video_token_id": 260,
        "vision_start_token_id": 261,
        "vision_end_token_id": 262,
    }
    config = getattr(tf, f"{prefix}Config")(
        text_config=TEXT | {"rope_parameters": rope} | ({"head_dim": 16} if "3" in prefix else {}),
        vision_config={"depth": 1, "num_heads": 2, **vision},
        **ids,
    )
    return getattr(tf, f"{prefix}ForConditionalGeneration")(config), processor


def _gemma3():
    tokenizer = _tokenizer(image_token="<soft>", boi_token="<boi>", eoi_token="<eoi>")
    images = tf.Gemma3ImageProcessor(size={"height": 32, "width": 32})
    processor = tf.Gemma3Processor(
        images, tokenizer, chat_template=_template("<boi>"), image_seq_length=4
    )
    text = TEXT | {
        "head_dim": 16,
        "sliding_window": 24,
        "layer_types": ["sliding_attention", "full_attention"],
    }
    config = tf.Gemma3Config(
        text_config=text,
        vision_config=VISION,
        mm_tokens_per_image=4,
        image_token_index=259,
        boi_token_index=260,
        eoi_token_index=261,
    )
    model = tf.Gemma3ForConditionalGeneration(config)
    torch.nn.init.normal_(model.model.multi_modal_projector.mm_input_projection_weight)
    return model, processor


def _internvl():
    tokenizer = _tokenizer(
        context_image_token="<IMG_CONTEXT>",
        start_image_token="<img>",
        end_image_token="</img>",
        video_token="<video>",
    )
    processor = tf.InternVLProcessor(
        tf.GotOcr2ImageProcessor(size={"height": 32, "width": 32}, max_patches=4),
        tokenizer,
        tf.InternVLVideoProcessor(),
        image_seq_length=4,
        chat_template=_template("<IMG_CONTEXT>\\n"),
    )
    config = tf.InternVLConfig(
        vision_config=VISION,
        text_config=tf.Qwen2Config(**TEXT),
        image_token_id=259,
        image_seq_length=4,
        tie_word_embeddings=False,
    )
    return tf.InternVLForConditionalGeneration(config), processor


def _llava_onevision():
    grids = {"image_grid_pinpoints": [[32, 32], [32, 64], [64, 32], [64, 64]]}
    processor = tf.LlavaOnevisionProcessor(
        tf.LlavaOnevisionImageProcessor(size={"height": 32, "width": 32}, **grids),
        _tokenizer(image_token="<image>", video_token="<video>"),
        tf.LlavaOnevisionVideoProcessor(),
        num_image_tokens=16,
        vision_feature_select_strategy="full",
        chat_template=_template("<image>"),
    )
    config = tf.LlavaOnevisionConfig(
        vision_config=tf.SiglipVisionConfig(**VISION, vision_use_head=False),
        text_config=tf.Qwen2Config(**TEXT),
        image_token_index=259,
        video_token_index=260,
        **grids,
    )
    return tf.LlavaOnevisionForConditionalGeneration(config), processor


def _idefics3():
    processor = tf.Idefics3Processor(
        tf.Idefics3ImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32}),
        _tokenizer(image_token="<image>"),
        image_seq_len=4,
        chat_template=_template("<image>"),
    )
    config = tf.Idefics3Config(
        vision_config=VISION, text_config=TEXT, image_token_id=259, pad_token_id=258
    )
    return tf.Idefics3ForConditionalGeneration(config), processor


def _smolvlm():
    processor = tf.SmolVLMProcessor(
        tf.SmolVLMImageProcessor(size={"longest_edge": 64}, max_image_size={"longest_edge": 32}),
        _tokenizer(image_token="<image>"),
        tf.SmolVLMVideoProcessor(),
        image_seq_len=4,
        chat_template=_template("<image>"),
    )
    config = tf.SmolVLMConfig(
        vision_config=VISION, text_config=TEXT, image_token_id=259, pad_token_id=258
    )
    return tf.SmolVLMForConditionalGeneration(config), processor


ARCHITECTURES = {
    "smolvlm": _smolvlm,
    "idefics3": _idefics3,
    "internvl": _internvl,
    "llava_onevision": _llava_onevision,
    "qwen3_vl": lambda: _qwen(
        "Qwen3VL",
        {
            "hidden_size": 32,
            "intermediate_size": 32,
            "out_hidden_size": 32,
            "patch_size": 14,
            "num_position_embeddings": 16,
            "deepstack_visual_indexes": [0],
        },
        tf.Qwen3VLVideoProcessor,
    ),
    "llava": _llava,
    "qwen2_vl": lambda: _qwen("Qwen2VL", {"embed_dim": 32, "hidden_size": 32}),
    "qwen2_5_vl": lambda: _qwen(
        "Qwen2_5_VL",
        {
            "hidden_size": 32,
            "intermediate_size": 32,
            "out_hidden_size": 32,
            "fullatt_block_indexes": [0],
        },
    ),
    "gemma3": _gemma3,
    "llama": lambda: (tf.LlamaForCausalLM(tf.LlamaConfig(**TEXT)), _tokenizer()),
    "mistral": lambda: (tf.MistralForCausalLM(tf.MistralConfig(**TEXT)), _tokenizer()),
    "gpt2": lambda: (
        tf.GPT2LMHeadModel(
            tf.GPT2Config(
                vocab_size=300,
                n_embd=32,
                n_layer=2,
                n_head=2,
                initializer_range=0.3,
                bos_token_id=256,
                eos_token_id=257,
            )
        ),
        _tokenizer(),
    ),
}


def save_chat_model(architecture, folder, seed=0):
    torch.manual_seed(seed)
    for part in ARCHITECTURES[architecture]():
        part.save_pretrained(folder)
    return {"backend": "transformers", "model": str(folder)}


def _clip_tokenizer():
    letters = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokens = [*letters, *(f"{c}</w>" for c in letters), "<|startoftext|>", "<|endoftext|>"]
    return tf.CLIPTokenizer(
        vocab={t: i for i, t in enumerate(tokens)}, merges=[], model_max_length=77
    )


CLIP_TEXT = {
    "vocab_size": 514,
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "bos_token_id": 512,
    "eos_token_id": 513,
    "pad_token_id": 513,
}


def save_clip(folder):
    torch.manual_seed(0)
    tf.CLIPModel(
        tf.CLIPConfig(text_config=CLIP_TEXT, vision_config=VISION, projection_dim=16)
    ).save_pretrained(folder)
    tf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=32).save_pretrained(folder)
    _clip_tokenizer().save_pretrained(folder)
    return str(folder)


def save_inpainting(folder):
    """A Stable Diffusion inpainting pipeline, and PowerPaint v1's two files for it."""
    import diffusers as df

    def unet():
        return df.UNet2DConditionModel(
            sample_size=8,
            in_channels=9,
            block_out_channels=(8, 16),
            norm_num_groups=4,
            layers_per_block=1,
            cross_attention_dim=32,
            attention_head_dim=2,
            down_block_types=("DownBlock2D", "CrossAttnDownBlock2D"),
            up_block_types=("CrossAttnUpBlock2D", "UpBlock2D"),
        )

    torch.manual_seed(0)
    vae = df.AutoencoderKL(
        block_out_channels=(4, 4, 4),
        norm_num_groups=2,
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
    )
    encoder = tf.CLIPTextModel(tf.CLIPTextConfig(**CLIP_TEXT))
    scheduler = df.DDIMScheduler(steps_offset=1, clip_sample=False)
    pipeline = df.StableDiffusionInpaintPipeline(
        vae,
        encoder,
        _clip_tokenizer(),
        unet(),
        scheduler,
        None,
        None,
        requires_safety_checker=False,
    )
    pipeline.save_pretrained(folder / "base", variant="fp16")

    state = {
        "text_model." + k.removeprefix("text_model."): v for k, v in encoder.state_dict().items()
    }
    prefix = "text_model.embeddings.token_embedding."
    state[prefix + "wrapped.weight"] = state.pop(prefix + "weight")
    state["text_model.embeddings.position_ids"] = torch.arange(77)[None]
    for value, task in enumerate(("P_ctxt", "P_shape", "P_obj"), 1):
        state[f"{prefix}trainable_embeddings.{task}"] = torch.full((10, 32), float(value))
    for name, tensors in (("unet", unet().state_dict()), ("text_encoder", state)):
        (folder / "powerpaint" / name).mkdir(parents=True)
        save_file(tensors, folder / "powerpaint" / name / f"{name}.safetensors")
    quick = {"steps": 2, "resolution": 32, "variant": "fp16"}
    return {
        "diffusers": {"backend": "diffusers", "model": str(folder / "base"), **quick},
        "powerpaint": {
            "backend": "powerpaint",
            "model": str(folder / "powerpaint"),
            "base": str(folder / "base"),
            **quick,
        },
    }
