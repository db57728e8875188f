import json
import threading
from collections import Counter
from dataclasses import replace

import pytest
import skimage.data
import torch
from support import tiny
from support.local_chat import (
    answers,
    as_on_a_gpu,
    assert_same_on_both_paths,
    one_question_each,
    varied_requests,
)
from support.samples import chat_of, noise, sample

from vlb.errors import VlbError
from vlb.inference.prompts import option_request
from vlb.models.local.client import SHARES_PREFIX
from vlb.models.requests import Picture, Request, user


@pytest.mark.parametrize("architecture", sorted(SHARES_PREFIX))
def test_shared_prefixes_give_what_the_plain_path_gives(workspace, tmp_path, architecture):
    settings = tiny.save_chat_model(architecture, tmp_path / "m") | {"batch_size": 64}
    requests = varied_requests()
    if architecture not in ("llama", "gpt2"):
        first, second = (Picture(noise(workspace, seed, (84, 112))) for seed in range(2))
        requests += varied_requests(first) + varied_requests("Look: ", first, " and ", second)
        requests += one_question_each(workspace, [(84, 112), (84, 112), (112, 84), (56, 140)])
    replies = assert_same_on_both_paths(chat_of(settings, workspace).client(), requests)
    # Every question and every image must count, or a mix-up of rows would go unseen.
    scores = [tuple(replies[request].scores) for request in requests if request.options]
    assert len(set(scores)) == len(scores)


@pytest.fixture
def llava(workspace, tmp_path):
    return chat_of(tiny.save_chat_model("llava", tmp_path / "m"), workspace).client()


def batch_sizes(module):
    sizes = []
    module.register_forward_hook(lambda _, inputs, __: sizes.append(len(inputs[0])))
    return sizes


@pytest.mark.parametrize(
    ("limits", "sizes"), [({}, [4]), ({"most_rows": 3}, [3, 1]), ({"most_bytes": 1}, [1] * 4)]
)
def test_lone_questions_are_batched_across_images(workspace, llava, limits, sizes):
    encoded, decoded = (
        batch_sizes(llava._model.model.vision_tower),
        batch_sizes(llava._model.lm_head),
    )
    answers(as_on_a_gpu(llava, **limits), one_question_each(workspace, [(48, 64)] * 4)[:4])
    assert (encoded, decoded[:3]) == (sizes, sizes[:1] * 3)


@pytest.mark.parametrize(("reply_tokens", "sizes"), [(1, [2, 2, 2, 2]), (8, [2, 6])])
def test_a_cpu_answers_few_images_at_a_time_unless_replies_are_long(
    workspace, llava, reply_tokens, sizes
):
    # Each prompt has between 64 and 128 tokens.
    groups = [
        [Request(user(Picture(noise(workspace, seed)), "Why? " * 12), reply_tokens)]
        for seed in range(8)
    ]
    encoded, at_each_reply = batch_sizes(llava._model.model.vision_tower), []
    for _ in llava.answer(groups):
        at_each_reply.append(len(encoded))
    assert list(Counter(at_each_reply).values()) == sizes


def test_a_short_reply_does_not_wait_for_a_long_one_in_its_batch(workspace, llava):
    steps = batch_sizes(llava._model.lm_head)
    groups = [[Request(user(Picture(noise(workspace, n)), "Why?"), n)] for n in (8, 2)]
    finished = [(list(replies), len(steps)) for replies in as_on_a_gpu(llava).answer(groups)]
    assert finished == [(groups[1], 3), (groups[0], 9)]


def test_a_study_s_type_on_the_cpu_gives_way_to_a_stated_one_and_keys_the_cache(
    workspace, tmp_path
):
    settings = tiny.save_chat_model("llava", tmp_path / "m")
    fast = replace(workspace, cpu_dtype="bfloat16")
    chats = [
        chat_of(settings, workspace),
        chat_of(settings | {"dtype": "float32"}, fast),
        chat_of(settings, fast),
    ]
    assert [c.client()._model.dtype for c in chats] == [*[torch.float32] * 2, torch.bfloat16]
    assert chats[0].identity == chats[1].identity != chats[2].identity
    request = Request(user(Picture(noise(workspace)), "Why?"), options=("A", "B", "C"))
    exact, _, rounded = (chat.ask([request])[0].scores for chat in chats)
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.1)


def test_the_next_images_are_prepared_while_the_model_works(workspace, llava, monkeypatch):
    requests = one_question_each(workspace, [(48, 64)] * 3)[:3]
    read, third_is_read, overlaps = workspace.images.pixels, threading.Event(), []

    def pixels(sha):
        if sha == requests[2].pictures[0]:
            third_is_read.set()
        return read(sha)

    monkeypatch.setattr(workspace.images, "pixels", pixels)
    llava._model.register_forward_hook(lambda *_: overlaps.append(third_is_read.wait(60)))
    answers(as_on_a_gpu(llava, most_rows=1), requests)
    assert overlaps[0]


def test_a_batch_that_exhausts_the_gpu_is_halved(workspace, llava):
    requests = one_question_each(workspace, [(48, 64)] * 4)[:4]
    expected, room = answers(llava, requests), [1]

    def allocate(_module, inputs):
        if len(inputs[0]) > room[0]:
            raise torch.OutOfMemoryError

    llava._model.lm_head.register_forward_pre_hook(allocate)
    assert answers(as_on_a_gpu(llava), requests) == expected
    room[0] = 0
    with pytest.raises(VlbError, match="ran out of memory on one image's questions"):
        answers(llava, requests)


def test_an_overflow_is_never_taken_for_a_reply(llava):
    llava._model.lm_head.register_forward_hook(lambda _, __, logits: logits * torch.nan)
    with pytest.raises(VlbError, match="not a number; try dtype"):
        answers(llava, [Request(user("Why?"), 3)])


def test_a_model_with_vision_code_of_its_own_is_not_taken_for_a_text_model(workspace, tmp_path):
    # The keys that matter of Phi-3.5-vision's config.
    own_code = {"AutoModelForCausalLM": "modeling_phi3_v.Phi3VForCausalLM"}
    settings = tiny.save_chat_model("llama", tmp_path / "m")
    (tmp_path / "m/preprocessor_config.json").write_text("{}")
    assert chat_of(settings, workspace).client().shares_prefix
    config = {"model_type": "phi3_v", "auto_map": own_code, "img_processor": {}}
    (tmp_path / "m/config.json").write_text(json.dumps(config))
    with pytest.raises(VlbError, match=r"code of its own \('phi3_v'\).*backend: vllm"):
        chat_of(settings, workspace).client()


def test_an_image_is_encoded_once_and_replies_equal_generate_s(workspace, tmp_path):
    chat, picture = (
        chat_of(tiny.save_chat_model("llava", tmp_path / "m"), workspace),
        Picture(noise(workspace)),
    )
    backend, encodings = chat.client(), []
    backend._model.model.vision_tower.register_forward_hook(lambda *_: encodings.append(1))
    requests = varied_requests(picture)
    replies = chat.ask(requests)
    assert len(encodings) == 1
    inputs = backend._prompter.encode(
        backend._prompter.render(requests[1]), [workspace.images.pixels(picture.sha256)]
    )
    tokens = backend._model.generate(**inputs, max_new_tokens=6, do_sample=False)[
        0, inputs["input_ids"].shape[1] :
    ]
    assert (
        replies[1].text
        == backend._prompter.tokenizer.decode(tokens, skip_special_tokens=True).strip()
    )


def test_an_unverified_architecture_takes_the_plain_path_and_says_so(workspace, tmp_path, caplog):
    chat = chat_of(tiny.save_chat_model("mistral", tmp_path / "m"), workspace)
    assert len(chat.ask(varied_requests())[4].scores) == 3
    assert "not verified for the architecture 'mistral'" in caplog.text


def test_even_random_weights_follow_a_schema(workspace, tmp_path):
    schema = {
        "type": "object",
        "properties": {"n": {"enum": [3, 7]}},
        "required": ["n"],
        "additionalProperties": False,
    }
    chat = chat_of(tiny.save_chat_model("llama", tmp_path / "m"), workspace)
    (reply,) = chat.ask([Request(user("?"), 30, 1.0, 0, json.dumps(schema))])
    assert (json.loads(reply.text)["n"] in (3, 7), reply.status) == (True, "ok")


def test_one_bad_sample_is_a_counted_error(workspace, tmp_path):
    chat, picture = (
        chat_of(tiny.save_chat_model("llava", tmp_path / "m"), workspace),
        Picture(noise(workspace)),
    )
    replies = chat.ask(
        Request(user(picture, text), 2) for text in ("x" * 3000, "What is <image>?", "Fine?")
    )
    assert [reply.status == "error" for reply in replies] == [True, True, False]


@pytest.mark.parametrize(("script", "text"), [("B", "B"), ("Answer: B", "B"), ("The B", "")])
def test_options_are_read_only_where_the_model_would_write_one(workspace, tmp_path, script, text):
    chat = chat_of(tiny.save_chat_model("llama", tmp_path / "m"), workspace)
    backend, request = chat.client(), Request(user("Which?"), options=("A", "B"))
    backend.shares_prefix = False
    prompter = backend._prompter
    prompt = prompter.render(request)
    start = len(prompter.ids(prompt)) - 1
    *opening, _ = script.split()
    tokens = prompter.continuation_ids(prompt, opening[0]) if opening else []

    def follow_the_script(_module, _inputs, logits):
        scripted = torch.zeros_like(logits)
        for position, token in enumerate([*tokens, prompter.option_ids("B")[0]], start):
            scripted[:, position : position + 1, token] = 20
        return scripted

    backend._model.lm_head.register_forward_hook(follow_the_script)
    (reply,) = chat.ask([request])
    assert (reply.text, reply.scores is None) == (text, not text)


@pytest.mark.parametrize(
    ("variable", "effort", "opening"),
    [
        ("reasoning_effort", "high", "high"),
        ("enable_thinking", "none", "False"),
        ("enable_thinking", "high", None),
        ("bos_token", "none", None),
    ],
)
def test_reasoning_effort_reaches_the_chat_template_or_is_refused(
    workspace, tmp_path, variable, effort, opening
):
    settings = tiny.save_chat_model("llava", tmp_path / "m") | {"reasoning_effort": effort}
    (tmp_path / "m/chat_template.jinja").write_text("{{ " + variable + " }}!")
    chat = chat_of(settings, workspace)
    if opening:
        assert chat.client()._prompter.render(Request(user("Why?"))) == f"{opening}!"
    else:
        with pytest.raises(VlbError, match="reasoning_effort: its chat template has no"):
            chat.ask([Request(user("Why?"))])


def test_overwritten_weights_templates_and_adapters_never_share_replies(workspace, tmp_path):
    from peft import LoraConfig, get_peft_model

    def scores(settings):
        return tuple(
            chat_of(settings, workspace).ask([Request(user("Why?"), options=("A", "B"))])[0].scores
        )

    settings = tiny.save_chat_model("llama", tmp_path / "m")
    seen = [scores(settings), scores(tiny.save_chat_model("llama", tmp_path / "m", seed=1))]
    (tmp_path / "m/chat_template.jinja").write_text("Q: {{ messages[0].content }} A:")
    seen.append(scores(settings))
    for seed in range(2):
        torch.manual_seed(seed)
        model = tiny.ARCHITECTURES["llama"]()[0]
        get_peft_model(
            model, LoraConfig(target_modules=["v_proj"], init_lora_weights=False)
        ).save_pretrained(tmp_path / "lora")
        seen.append(scores(settings | {"adapter": str(tmp_path / "lora")}))
    assert len(set(seen)) == 5


def test_a_checkpoint_with_missing_weights_is_refused(workspace, tmp_path):
    settings, path = tiny.save_chat_model("llama", tmp_path / "m"), tmp_path / "m/config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"num_hidden_layers": 3}))
    with pytest.raises(VlbError, match="lacks weights"):
        chat_of(settings, workspace).ask(varied_requests())


@pytest.mark.real_model
def test_smolvlm_s_letter_is_read_after_its_lead_in(workspace):
    settings = {
        "backend": "transformers",
        "model": "HuggingFaceTB/SmolVLM-256M-Instruct",
        "processor": {"do_image_splitting": False},
    }
    sha = workspace.images.put_pixels(skimage.data.coffee())
    asked = sample("What is in the cup?", "B", sha=sha, options=["sand", "coffee", "flowers"])
    request = option_request(asked)
    chosen, written = chat_of(settings, workspace).ask([request, Request(request.messages, 4)])
    assert chosen.scores
    assert written.text.startswith(f"Answer: {chosen.text}")
