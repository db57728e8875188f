"""Hosts that stream, limit, change their model, misfile a reply or drop the pictures."""

import json
import threading
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import stand_in_vllm
from support.project import lines
from support.samples import chat_of, config_of, noise, questions
from support.server import Raw, completion, likely, rejection

from vlb.errors import VlbError, printable
from vlb.models.chat import _source_of
from vlb.models.requests import Picture, Request, require_one_model, user
from vlb.workflow.doctor.chats import ChatChecks


def served_by(model, fingerprint="fp_1"):
    return Raw(200, completion("Yes").body | {"model": model, "system_fingerprint": fingerprint})


def stream(*chunks, end="data: [DONE]\n\n"):
    events = "".join(f": keep-alive\r\ndata: {json.dumps(chunk)}\r\n\r\n" for chunk in chunks)
    return Raw(200, (events + end).encode(), {"Content-Type": "text/event-stream"})


def delta(finish_reason=None, **fields):
    return {"model": "m-1", "choices": [{"delta": fields, "finish_reason": finish_reason}]}


def test_a_402_with_retry_after_is_waited_out(server, workspace, clock):
    slots, all_have_come = threading.Semaphore(4), threading.Event()

    def four_at_a_time(_):
        if not slots.acquire(blocking=False):
            all_have_come.set()
            return Raw(402, {"error": {"message": "too many in flight"}}, {"Retry-After": "1"})
        all_have_come.wait(60)
        slots.release()
        return "Yes"

    server.script = four_at_a_time
    asked = [questions(1, Picture(noise(workspace, seed)))[0] for seed in range(100)]
    replies = chat_of(server.settings(retries=4), workspace).ask(asked)
    assert [reply.text for reply in replies] == ["Yes"] * 100
    assert len(server.calls) > 100


def test_a_402_without_retry_after_is_no_rate_limit(server, workspace, clock):
    server.script = lambda _: rejection("no credit", 402)
    with pytest.raises(VlbError, match="no credit"):
        chat_of(server.settings(retries=4), workspace).ask(questions(1))
    assert clock.now == 0


def test_another_model_stops_the_job_and_none_of_its_replies_is_kept(server, workspace):
    asked = [questions(1, Picture(noise(workspace, seed)))[0] for seed in range(6)]
    server.script = lambda _: served_by("old" if len(server.calls) <= 3 else "new")
    for _ in range(2):
        with pytest.raises(VlbError, match="answered as both 'new' and 'old'"):
            chat_of(server.settings(concurrency=1), workspace).ask(asked)
    anew = chat_of(server.settings(revision="2"), workspace).ask(asked)
    assert {reply.served_model for reply in anew} == {"new"}
    server.script = lambda _: served_by("old")
    mended = chat_of(server.settings(), workspace).ask(asked)
    assert {reply.served_model for reply in mended} == {"old"}


def test_another_spelling_of_a_name_is_the_same_model():
    require_one_model(["GPT-4o-2024-08-06", "azure/gpt-4o-2024-08-06", None])
    with pytest.raises(VlbError, match="answered as both"):
        require_one_model(["/step-1/model.gguf", "/step-2/model.gguf"])


@pytest.mark.parametrize(
    "response",
    [rejection("The content filter service timed out"), completion("", "content_filter_error")],
)
def test_a_filter_that_fails_is_no_refusal(server, workspace, response):
    server.script = lambda call: response if "0" in call.text else "Yes"
    replies = chat_of(server.settings(), workspace).ask(questions(2))
    assert [reply.status for reply in replies] == ["error", "ok"]


def test_shards_that_met_different_models_are_not_joined(project):
    project.config["shards"] = 2
    project.config["benchmarks"]["toy"]["limit"] = 6
    project.server.script = lambda _: served_by("old")
    project.run("results/work/toy/1of2/predictions/seer.jsonl")
    project.server.script = lambda _: served_by("new")
    assert "answered as both 'new' and 'old'" in project.run(fails=True)
    assert not (project.results / "metrics.csv").exists()


@pytest.mark.slow
def test_a_leak_test_does_not_compare_two_models(project):
    toy = project.config["benchmarks"]["toy"] | {"variants": ["erase"], "limit": 1}
    project.config["benchmarks"] = {"toy": toy}
    project.server.script = lambda _: served_by("old")
    project.run("predictions")
    project.config["benchmarks"]["control"] = toy | {"seed": 5}
    project.config["leak_tests"] = {"toy": "control"}
    project.server.script = lambda _: served_by("new")
    assert "answered as both 'new' and 'old'" in project.run(fails=True)
    assert not (project.results / "leaks.csv").exists()


def test_a_new_fingerprint_alone_is_recorded_and_reported(project):
    project.config["models"]["seer"]["concurrency"] = 1
    project.server.script = lambda _: served_by("m", f"fp_{len(project.server.calls) > 5:d}")
    project.run()
    predictions = lines(project.results / "predictions/seer/toy.jsonl")
    assert {(p["served_model"], p["fingerprint"]) for p in predictions} == {
        ("m", "fp_0"),
        ("m", "fp_1"),
    }
    for name in ("summary.txt", "report.html"):
        assert "m (fp_0), m (fp_1)" in " ".join((project.results / name).read_text().split())


def test_a_server_s_escape_codes_are_shown_as_text(server, workspace):
    words = "\x1b]0;title\x07\x1b[2J\x9b31m bad \u202e"
    server.script = lambda call: rejection(words) if "0" in call.text else "Yes"
    failed, _ = chat_of(server.settings(), workspace).ask(questions(2))
    assert failed.detail.endswith(r"\x1b]0;title\x07\x1b[2J\x9b31m bad \u202e")
    for response in (Raw(200, words.encode()), completion("", words)):
        server.script = lambda _, response=response: response
        with pytest.raises(VlbError) as caught:
            chat_of(server.settings(), workspace).ask(questions(1))
        assert str(caught.value).isprintable()


@given(st.text())
def test_printable_text_is_printable_and_otherwise_unchanged(text):
    assert printable(text).isprintable()
    assert (printable(text) == text) == text.isprintable()


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_a_finished_reply_that_is_filed_as_reasoning_is_read(server, workspace, field):
    server.script = lambda call: completion(
        None, "stop" if "0" in call.text else "length", **{field: "Yes"}
    )
    finished, cut_off = chat_of(server.settings(), workspace).ask(questions(2))
    assert (finished.text, cut_off.text, cut_off.status) == ("Yes", "", "truncated")


def test_an_empty_reply_that_was_cached_before_that_is_asked_again(server, workspace):
    chat, (asked,) = chat_of(server.settings(), workspace), questions(1)
    chat._shelf(_source_of(asked)).put({asked.key: {"detail": "the model finished without a word"}})
    assert chat.ask([asked])[0].text == "Yes"


def test_vllm_is_asked_again_only_where_it_may_have_moved_pictures(workspace, tmp_path):
    (tmp_path / "weights").mkdir()
    settings = {"model": str(tmp_path / "weights"), "command": stand_in_vllm.install(tmp_path)}
    chat = chat_of(settings | {"backend": "vllm", "args": ["scripted"], "gpus": 0}, workspace)
    picture = Picture(noise(workspace))
    asked = [Request(user(picture, "Which?")), Request(user("A.", picture))]
    chat._shelf(picture.sha256).put({request.key: {"text": "Old"} for request in asked})
    try:
        assert [reply.text for reply in chat.ask(asked)] == ["Old", "Yes"]
    finally:
        chat.close()


def test_a_host_that_only_streams_is_used(server, workspace):
    thought = [{"type": "thinking", "thinking": "No, at first sight."}]
    streamed = stream(
        delta(role="assistant", reasoning_content="Let me look."),
        delta(content=thought),
        delta(content="Y"),
        delta(content="es"),
        delta("stop"),
        {"choices": [], "usage": {"prompt_tokens": 9}},
    )
    refusal = rejection("Set stream to true: this model does not answer otherwise.")
    server.script = lambda call: streamed if call.body.get("stream") else refusal
    replies = chat_of(server.settings(concurrency=1), workspace).ask(questions(3))
    assert {(r.text, r.prompt_tokens, r.served_model) for r in replies} == {("Yes", 9, "m-1")}
    assert len(server.calls) == 4


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (stream(delta(content="Ye"), end=""), "the stream broke off"),
        (stream(delta(content="Ye"), end="error: {}\n\ndata: [DONE]\n\n"), "the stream broke off"),
        (stream(delta(content="Ye"), end='event: error\ndata: {"code": 500}\n\n'), "status 500"),
        (stream(delta(content="Ye"), {"choices": [{"error": {"code": 503}}]}), "status 503"),
        (stream(delta(content="Ye"), {"error": {"code": 502}}), "status 502"),
        (stream(delta(content="Ye"), end='data: {"choi\n\n'), "did not send a chat completion"),
    ],
)
def test_a_broken_stream_is_no_reply(server, workspace, response, message):
    server.script = lambda _: response
    with pytest.raises(VlbError, match=message):
        chat_of(server.settings(extra_body={"stream": True}), workspace).ask(questions(1))
    assert not workspace.cache.root.exists()


def test_an_option_is_read_after_a_lead_in_whether_streamed_or_not(server, workspace):
    steps = [{" Answer": 0.8, " A": 0.1}, {":": 0.5}, {" B": 0.75, " A": 0.25}, {"A": 0.9}]
    tokens = [likely(**step).body["choices"][0]["logprobs"]["content"][0] for step in steps]
    chunks = [{"choices": [{"delta": {}, "logprobs": {"content": [token]}}]} for token in tokens]
    whole = completion(" Answer: BA", "length", {"content": tokens})
    server.script = lambda call: whole if "0" in call.text else stream(*chunks, delta("length"))
    asked = [replace(request, options=("A", "B")) for request in questions(2)]
    for reply in chat_of(server.settings(), workspace).ask(asked):
        # A has 0.1 + 0.8 * 0.5 * 0.25, and B has 0.8 * 0.5 * 0.75.
        assert (reply.text, reply.scores) == ("B", pytest.approx([0.4, 0.6]))


@pytest.mark.parametrize("slash", ["", "/"])
def test_a_query_in_the_address_stays_after_the_path(server, workspace, slash):
    url = f"{server.url}/deployments/a%2Fb{slash}?api-version=2024-10-21"
    chat_of(server.settings(base_url=url), workspace).ask(questions(1))
    assert server.calls[0].path == "/v1/deployments/a%2Fb/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("looks", "tokens_per_picture", "status"),
    [(True, 0, "ok"), (False, 256, "warn"), (False, 0, "FAILED")],
)
def test_the_doctor_fails_a_host_that_drops_the_pictures(
    server, workspace, looks, tokens_per_picture, status
):
    def wide_is_yes(call):
        is_wide = any(pixels.shape[1] > pixels.shape[0] for pixels in call.pixels)
        response = completion("Yes" if looks and is_wide else "No")
        response.body["usage"]["prompt_tokens"] += tokens_per_picture * len(call.pixels)
        return response

    server.script = wide_is_yes
    config = config_of(models={"m": server.settings()})
    checks = ChatChecks("m", config, workspace, noise(workspace)).checks()
    assert {check.subject: check.finding().status for check in checks} == {
        "model m": "ok",
        "pictures m": status,
    }
