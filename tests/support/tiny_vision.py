"""Detectors, SAM and an entailment model with tiny random weights, in their published layouts."""

import torch
import transformers as tf

from support import tiny


def _saved(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


def save_detector(folder, dtype=torch.float32):
    torch.manual_seed(0)
    backbone = tf.ResNetConfig(
        embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_features=["stage4"]
    )
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    config = tf.DetrConfig(
        backbone_config=backbone,
        d_model=16,
        num_queries=3,
        id2label={0: "dog", 1: "cat"},
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
    )
    processor = tf.DetrImageProcessor(size={"shortest_edge": 64, "longest_edge": 128})
    return _saved(folder, tf.DetrForObjectDetection(config).to(dtype), processor)


def save_open_detector(folder, dtype=torch.float32):
    torch.manual_seed(0)
    config = tf.OwlViTConfig(
        text_config=tiny.CLIP_TEXT | {"max_position_embeddings": 77},
        vision_config=tiny.VISION,
        projection_dim=32,
    )
    model = tf.OwlViTForObjectDetection(config)
    # Its own initialisation saturates every score and box.
    for head in (model.class_head, model.box_head):
        for weight in head.parameters():
            torch.nn.init.normal_(weight, std=0.02)
    images = tf.OwlViTImageProcessor(size={"height": 32, "width": 32})
    return _saved(folder, model.to(dtype), tf.OwlViTProcessor(images, tiny._clip_tokenizer()))


def save_sam(folder, dtype=torch.float32):
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "image_size": 64, "patch_size": 16}
    attention = {"num_attention_heads": 2, "mlp_dim": 32}
    config = tf.SamConfig(
        vision_config=shape
        | attention
        | {"num_hidden_layers": 1, "output_channels": 32, "num_pos_feats": 16, "window_size": 2},
        prompt_encoder_config=shape,
        mask_decoder_config=attention | {"hidden_size": 32, "iou_head_hidden_dim": 32},
    )
    model = tf.SamModel(config)
    # With its own initialisation, all logits are too near 0 for half precision.
    for weight in model.parameters():
        if weight.ndim > 1:
            torch.nn.init.normal_(weight, std=0.2)
    processor = tf.SamImageProcessor(
        size={"longest_edge": 64}, pad_size={"height": 64, "width": 64}
    )
    return _saved(folder, model.to(dtype), processor)


def save_clip(folder, dtype=torch.float32):
    return _saved(folder, tf.CLIPModel.from_pretrained(tiny.save_clip(folder)).to(dtype))


def save_image_encoder(folder, dtype=torch.float32):
    torch.manual_seed(0)
    model = tf.Dinov2Model(tf.Dinov2Config(**tiny.VISION))
    return _saved(folder, model.to(dtype), tf.BitImageProcessor(size=32, crop_size=32))


def save_entailer(folder, dtype=torch.float32):
    torch.manual_seed(0)
    sizes = {key: size for key, size in tiny.TEXT.items() if key != "num_key_value_heads"}
    config = tf.DebertaV2Config(
        **sizes, pooler_hidden_size=32, id2label={0: "contradiction", 1: "entailment"}
    )
    return _saved(
        folder, tf.DebertaV2ForSequenceClassification(config).to(dtype), tiny._tokenizer()
    )
