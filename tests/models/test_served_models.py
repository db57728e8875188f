"""The OpenAI-compatible client, and the life of a vLLM server."""

import json
import os
import threading
import time
from dataclasses import replace

import pytest
from support import stand_in_vllm, tiny
from support.project import lines
from support.samples import chat_of, noise, questions
from support.server import Raw, completion, without_message

from vlb.errors import VlbError
from vlb.models.requests import Picture


def test_identical_requests_are_asked_once_whatever_the_transport(server, workspace):
    replies = chat_of(server.settings(), workspace).ask(questions(2) * 3)
    assert (
        chat_of(server.settings(concurrency=1, timeout=9), workspace).ask(questions(2) * 3)
        == replies
    )
    assert (len(server.calls), replies[0].prompt_tokens) == (2, 7)


def test_two_checkpoints_served_under_one_name_never_share_replies(server, workspace):
    entries = [
        ("old", {}),
        ("new", {}),
        ("old", {"revision": "1"}),
        ("old", {"revision": "2"}),
        ("renamed", {"revision": "2"}),
    ]
    server.script = lambda _: str(len(server.calls))
    said = [
        chat_of(server.settings(**more), workspace, name).ask(questions(1))[0].text
        for name, more in entries
    ]
    assert said == ["1", "2", "3", "4", "4"]


def test_concurrency_is_bounded_and_an_image_s_first_request_goes_ahead(server, workspace):
    active, peaks, lock, together = [], [], threading.Lock(), threading.Barrier(3)

    def slow(call):
        with lock:
            active.append(call)
            peaks.append(len(active))
            is_first = len(peaks) == 1
        if not is_first:
            together.wait(60)
        # A request that should have waited gets the time to arrive.
        time.sleep(0.05)
        with lock:
            active.remove(call)
        return "ok"

    server.script = slow
    chat_of(server.settings(concurrency=3), workspace).ask(questions(10, Picture(noise(workspace))))
    assert peaks[:2] == [1, 1]
    assert max(peaks) == 3


def test_retry_after_is_honoured(server, workspace, clock):
    responses = iter([Raw(429, {}, {"Retry-After": "12.5"}), "ok"])
    server.script = lambda _: next(responses)
    assert chat_of(server.settings(retries=1), workspace).ask(questions(1))[0].text == "ok"
    assert clock.now == 12.5


def test_the_rate_limit_and_the_cap_hold_across_jobs(server, workspace, tmp_path, clock):
    workspace = replace(workspace, ledgers=tmp_path / "ledgers")
    settings = server.settings(requests_per_minute=60, max_requests=5, concurrency=1)
    chat_of(settings, workspace).ask(questions(3))
    with pytest.raises(VlbError, match="max_requests of 5"):
        chat_of(settings, workspace).ask(questions(9))
    assert (len(server.take()), clock.now) == (5, 4)
    chat_of(server.settings(), workspace).ask(questions(9))
    assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("response", "text", "status"),
    [
        (completion(None), "", "ok"),
        (completion(None, refusal="I can't."), "", "refused"),
        (completion("Ye", "length"), "Ye", "truncated"),
        (completion("half \ud83d", "length"), "half ?", "truncated"),
        (completion("No", reasoning_content="Yes"), "No", "ok"),
        (completion([{"type": "text", "text": "Yes"}]), "Yes", "ok"),
        (completion("Yes", "eos_token"), "Yes", "ok"),
        (completion("Yes", None), "Yes", "ok"),
        (completion("So the answer is yes, or", "length"), "So the answer is yes, or", "truncated"),
        (completion("Ye", "MAX_TOKENS"), "Ye", "truncated"),
        (without_message("length"), "", "truncated"),
        (without_message("content_filter: PROHIBITED_CONTENT"), "", "refused"),
        (completion("It is", "SAFETY"), "", "refused"),
    ],
)
def test_unusual_replies_are_read_and_cached(server, workspace, response, text, status):
    server.script = lambda _: response
    for _ in range(2):
        (reply,) = chat_of(server.settings(), workspace).ask(questions(1))
    assert (reply.text, reply.status, len(server.calls)) == (text, status, 1)


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Raw(401, {"error": "bad key sk-very-secret"}), "status 401"),
        (Raw(400, {"error": "unknown parameter"}), "status 400"),
        (Raw(500, {}), "status 500"),
        (Raw(200, {"hello": "sk-very-secret"}), "did not send a chat completion"),
    ],
)
def test_a_failing_server_is_an_error_that_caches_nothing_and_hides_the_key(
    server, workspace, monkeypatch, response, message
):
    monkeypatch.setenv("TEST_KEY", "sk-very-secret")
    server.script = lambda _: response
    with pytest.raises(VlbError, match=message) as caught:
        chat_of(server.settings(api_key_env="TEST_KEY"), workspace).ask(questions(1))
    assert server.calls[0].headers["authorization"] == "Bearer sk-very-secret"
    assert "secret" not in str(caught.value)
    assert not workspace.cache.root.exists()


def test_the_headers_that_openai_s_library_takes_from_the_environment_are_sent(
    server, workspace, monkeypatch
):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-2")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b\nno header")
    chat_of(server.settings(), workspace).ask(questions(1))
    expected = {"openai-organization": "org-1", "openai-project": "proj-2", "x-team": "a:b"}
    assert expected.items() <= server.calls[0].headers.items()


def test_a_key_that_is_no_valid_header_is_not_quoted(server, workspace, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-very\nsecret")
    with pytest.raises(VlbError, match="character that HTTP forbids") as caught:
        chat_of(server.settings(api_key_env="TEST_KEY"), workspace).ask(questions(1))
    assert "secret" not in str(caught.value)


def test_a_time_out_is_an_error(server, workspace):
    has_given_up = threading.Event()
    server.script = lambda _: has_given_up.wait(60) and "late"
    with pytest.raises(VlbError, match="does not answer"):
        chat_of(server.settings(timeout=0.1), workspace).ask(questions(1))
    has_given_up.set()


def test_large_images_are_scaled_down_on_request(server, workspace):
    chat_of(server.settings(max_image_side=32), workspace).ask(
        questions(1, Picture(noise(workspace)))
    )
    assert server.calls[0].pixels[0].shape == (24, 32, 3)


@pytest.fixture
def vllm(tmp_path, workspace):
    (tmp_path / "weights").mkdir()

    def chat(mode, **more):
        settings = {"backend": "vllm", "model": str(tmp_path / "weights"), "retries": 0}
        return chat_of(
            settings | {"command": stand_in_vllm.install(tmp_path), "args": [mode], **more},
            workspace,
        )

    return chat


def assert_all_stopped(folder):
    for start in lines(folder / "starts.jsonl"):
        with pytest.raises(ProcessLookupError):
            os.kill(start["pid"], 0)


def test_vllm_starts_at_the_first_miss_with_limits_from_the_data_and_stops(
    vllm, workspace, tmp_path
):
    chat, picture = vllm("scripted", gpus=2), Picture(noise(workspace))
    for lead in ([picture], [picture, "and"], [picture] * 3):
        chat.ask(questions(2, *lead))
    chat.close()
    vllm("scripted").ask(questions(2, picture))
    starts = lines(tmp_path / "starts.jsonl")
    flags = [dict(zip(s["arguments"], s["arguments"][1:], strict=False)) for s in starts]
    assert [json.loads(own["--limit-mm-per-prompt"]) for own in flags] == [
        {"image": 1, "video": 0},
        {"image": 3, "video": 0},
    ]
    assert (flags[0]["--host"], flags[0]["--tensor-parallel-size"]) == ("127.0.0.1", "2")
    assert "--trust-remote-code" not in flags[0]
    assert "--interleave-mm-strings" in flags[0]
    assert (flags[0]["--max-model-len"], starts[0]["no_usage_stats"]) == ("auto", "1")
    assert starts[0]["key"] != starts[1]["key"]
    assert_all_stopped(tmp_path)


def test_a_vllm_that_dies_shows_its_log(vllm):
    chat = vllm("crash")
    with pytest.raises(
        VlbError, match=r"stopped with status 1.*\n  started with \*\*\*\n  CUDA out of memory"
    ):
        chat.ask(questions(1))
    chat.close()


@pytest.mark.slow
def test_lifecycle_and_client_against_transformers_serve(vllm, workspace, tmp_path, caplog):
    local = chat_of(tiny.save_chat_model("llava", tmp_path / "weights"), workspace)
    chat, asked = vllm("real"), questions(2, Picture(noise(workspace)))
    try:
        assert [reply.text for reply in chat.ask(asked)] == [
            reply.text for reply in local.ask(asked)
        ]
        chat.ask([replace(asked[0], schema='{"type": "object"}')])
        assert "ignores JSON schemas" in caplog.text
        with pytest.raises(VlbError, match="ignores logprobs"):
            chat.ask([replace(asked[0], options=("yes", "no"))])
    finally:
        chat.close()
    assert_all_stopped(tmp_path)
