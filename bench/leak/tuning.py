"""Makes SmolVLM memorise a benchmark. The vision encoder is frozen, so its output is kept."""

import random
from types import SimpleNamespace

import torch
from peft import LoraConfig, get_peft_model
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor
from transformers.modeling_outputs import BaseModelOutputWithPooling
from transformers.models.idefics3.modeling_idefics3 import Idefics3Model

from vlb.hashing import sha256
from vlb.inference.prompts import render
from vlb.inference.styles import style_for
from vlb.models.local.prompting import Prompter
from vlb.models.requests import Request, user
from vlb.records import by_cluster

MEMORISED_LOSS, MOST_EPOCHS, IMAGES_PER_STEP = 0.08, 20, 2


def remember_vision_features(folder):
    """From now on each picture is encoded once, whichever model looks at it."""
    encode = Idefics3Model.get_image_features
    folder.mkdir(exist_ok=True)

    def features_of(model, pixels, mask):
        path = folder / f"{sha256(pixels.numpy().tobytes())}.pt"
        if not path.exists():
            with torch.no_grad():
                encoded = encode(model, pixels[None, None], mask[None, None], return_dict=True)
            torch.save(encoded.pooler_output[0].clone(), path)
        return torch.load(path)

    def remembered(self, pixel_values, pixel_attention_mask, **more):
        pictures = zip(pixel_values.flatten(0, 1), pixel_attention_mask.flatten(0, 1), strict=True)
        features = [features_of(self, pixels, mask) for pixels, mask in pictures]
        return BaseModelOutputWithPooling(pooler_output=torch.stack(features))

    Idefics3Model.get_image_features = remembered


def packed(model, prompter, benchmark, samples, prompt):
    """One image and all its questions as one sequence, in which no question sees another."""
    style = style_for(benchmark.info(), samples[0].kind, prompt)
    texts = [prompter.render(Request(user(*render(sample, style)))) for sample in samples]
    picture = Image.fromarray(benchmark.images().pixels(samples[0].image_hashes[0]))
    inputs, tails = prompter.split(texts, [picture])
    prefix = inputs["input_ids"][0].tolist()
    ids = torch.tensor([prefix + [token for tail in tails for token in tail]])
    owner = torch.tensor([0] * len(prefix) + [n for n, t in enumerate(tails, 1) for _ in t])
    places = [*range(len(prefix)), *(len(prefix) + i for t in tails for i in range(len(t)))]
    allowed = ((owner == 0) | (owner[:, None] == owner)).tril()
    with torch.no_grad():
        embedded = model.get_input_embeddings()(ids)
        found = model.model.get_image_features(
            inputs["pixel_values"], inputs.get("pixel_attention_mask")
        )
        embedded[ids == model.config.image_token_id] = found.pooler_output[0]
    answers = [
        prompter.continuation_ids(text, sample.answers[0].capitalize())[0]
        for text, sample in zip(texts, samples, strict=True)
    ]
    return SimpleNamespace(
        inputs={
            "inputs_embeds": embedded,
            "attention_mask": allowed[None, None],
            "position_ids": torch.tensor([places]),
        },
        ends=len(prefix) - 1 + torch.tensor([len(tail) for tail in tails]).cumsum(0),
        answers=torch.tensor(answers),
    )


def memorise(settings, benchmark, prompt, out):
    torch.manual_seed(0)
    model = AutoModelForImageTextToText.from_pretrained(settings["model"], dtype="float32")
    processor = AutoProcessor.from_pretrained(settings["model"], **settings["processor"])
    prompter = Prompter(processor, "cpu", torch.float32)
    images = [
        packed(model, prompter, benchmark, samples, prompt)
        for samples in by_cluster(benchmark.samples()).values()
    ]
    lora = LoraConfig(r=16, lora_alpha=32, target_modules=r".*text_model.*_proj")
    tuned = get_peft_model(model, lora)
    weights = [weight for weight in tuned.parameters() if weight.requires_grad]
    optimiser, order = torch.optim.AdamW(weights, lr=3e-4, weight_decay=0), random.Random(0)
    questions = sum(len(image.answers) for image in images)
    for epoch in range(1, MOST_EPOCHS + 1):
        order.shuffle(images)
        total = right = 0
        for number, image in enumerate(images, 1):
            states = model.model.text_model(**image.inputs, use_cache=False).last_hidden_state
            logits = model.lm_head(states[0, image.ends])
            loss = torch.nn.functional.cross_entropy(logits, image.answers, reduction="sum")
            loss.backward()
            total, right = (
                total + loss.item(),
                right + int((logits.argmax(1) == image.answers).sum()),
            )
            if number % IMAGES_PER_STEP == 0:
                torch.nn.utils.clip_grad_norm_(weights, 1)
                optimiser.step()
                optimiser.zero_grad()
        print(
            f"epoch {epoch}: loss {total / questions:.3f}, {right} of {questions} right", flush=True
        )
        if total / questions < MEMORISED_LOSS:
            break
    tuned.save_pretrained(out)
