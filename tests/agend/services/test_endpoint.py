import json
import threading

import pytest

from adapters.events import Cause
from adapters.session import BackendError, Query
from agend.config import set_env
from agend.services.endpoint import ContextTooSmall
from tests.support.endpoint import completion, refusal
from tests.support.proxy import LoopbackProxy

KEY = "plain-looking-reviewer-value"
SCHEMA = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
QUERY = Query("Judge it.", "The text.", SCHEMA)
ANSWER = '{"ok": true}'


@pytest.fixture
def use(fleet, endpoint):
    async def use(defaults=None, **settings):
        reviewer = endpoint.settings | settings
        fleet.configure({"web": {}, "knowledge-reflector": reviewer}, **(defaults or {}))
        if not fleet.started:
            await fleet.start()

    return use


@pytest.fixture
def ask(fleet):
    async def ask(query=QUERY):
        return (await fleet.app.model.ask(fleet.agent("web"), query, "review")).text

    return ask


@pytest.fixture
def failure(ask):
    async def failure(query=QUERY):
        with pytest.raises(BackendError) as caught:
            await ask(query)
        return caught.value

    return failure


async def test_it_reviews_and_summarises_with_a_key_added_while_running(fleet, endpoint, use):
    settings = {"reflection": {"memory_interval": 1}, "context": {"every_messages": 2}}
    await use(settings | {"model": "opus", "effort": "max"}, api_key_env="REVIEWER")
    set_env(fleet.home.env_file, "REVIEWER", KEY)
    await fleet.answer_to("web", "Hello")
    await fleet.until(lambda: "Summaries" in fleet.say("web", "/usage").text)
    await fleet.until(lambda: "nothing to keep" in fleet.request("reflection.overview"))
    summary, review = sorted(endpoint.asked, key=lambda asked: asked.fields)
    assert (review.path, review.authorization) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert (review.body["model"], review.body["max_tokens"]) == ("small", 4096)
    assert "verdict" in review.fields and "reasoning_effort" not in review.body
    assert "Hello" in summary.text and "response_format" not in summary.body
    assert fleet.say("web", "/usage").text.count("120 tokens in") == 2
    assert fleet.script.queries == [] and fleet.app.redact(f"it is {KEY}") == "it is [redacted]"


async def test_a_variable_that_becomes_its_key_leaves_the_clis_environment(fleet, endpoint, ask):
    fleet.env |= {"REVIEWER": KEY, "COPY": KEY}
    await fleet.start({"web": {}})
    reviewer = endpoint.settings | {"api_key_env": "REVIEWER"}
    fleet.configure({"web": {}, "knowledge-reflector": reviewer})
    assert KEY not in fleet.app.backends.env.values() and KEY not in fleet.app.redact(KEY)
    await ask(Query("Judge it.", f"The agent printed {KEY}"))
    [asked] = endpoint.asked
    assert asked.authorization == f"Bearer {KEY}" and KEY not in asked.text


def _format(asked):
    return asked.body.get("response_format", {})


FUSSY_SERVERS = {
    "no schemas": lambda asked: (
        _format(asked) != {"type": "json_object"} and refusal(400, "This type is unavailable now")
    ),
    "no JSON mode": lambda asked: _format(asked) and refusal(422, "Extra inputs"),
    "llama-cpp-python": lambda asked: (
        "schema" not in _format(asked) and refusal(500, "('body', 'response_format', 'type')")
    ),
    "a reasoning model": lambda asked: (
        ("max_tokens" in asked.body and refusal(400, "Use 'max_completion_tokens' instead."))
        or ("temperature" in asked.body and refusal(400, "'temperature' does not support 0.2"))
    ),
    "no effort": lambda asked: (
        "reasoning_effort" in asked.body and refusal(400, '"small" does not support thinking')
    ),
    "no system role": lambda asked: (
        len(asked.body["messages"]) > 1 and refusal(400, "System role not supported")
    ),
    "only under /v1": lambda asked: not asked.path.startswith("/v1/") and (404, "page not found"),
}


@pytest.mark.parametrize("refuses", FUSSY_SERVERS.values(), ids=FUSSY_SERVERS)
async def test_it_learns_once_what_a_server_accepts(endpoint, use, ask, refuses):
    endpoint.respond = lambda asked: refuses(asked) or completion(ANSWER)
    await use(base_url=f"http://{endpoint.address}", effort="low")
    assert await ask() == ANSWER
    endpoint.asked.clear()
    assert await ask() == ANSWER
    [asked] = endpoint.asked
    assert "Judge it." in asked.text and "The text." in asked.text
    assert asked.fields == ["ok"] or json.dumps(SCHEMA) in asked.text
    assert 4096 in (asked.body.get("max_tokens"), asked.body.get("max_completion_tokens"))


async def test_the_answer_is_found_in_what_servers_send(endpoint, use, ask):
    await use()
    chunks = [json.dumps({"choices": [{"delta": {"content": part}}]}) for part in ANSWER]
    for response in (
        completion(f'\n<think>Perhaps {{"ok": false}}?</think>\n\n{ANSWER}'),
        completion(f'Perhaps {{"ok": false}}?\n</think>\n{ANSWER}'),
        completion([{"type": "thinking", "thinking": []}, {"type": "text", "text": ANSWER}]),
        completion(ANSWER + " \n" * 2000, "length", usage=(120, 4096)),
        (200, "".join(f"data: {chunk}\r\n\r\n" for chunk in [*chunks, "[DONE]"])),
    ):
        endpoint.respond = lambda asked, response=response: response
        assert await ask() == ANSWER
    endpoint.respond = lambda asked: completion({"text": "Strip </think> tags"})
    assert json.loads(await ask()) == {"text": "Strip </think> tags"}


async def test_each_failure_names_its_cause_and_never_the_key(fleet, endpoint, use, failure):
    await use(api_key_env="REVIEWER")
    assert "REVIEWER is not set in .env" in str(await failure())
    set_env(fleet.home.env_file, "REVIEWER", f"“{KEY}")
    assert "REVIEWER has a space or a character" in str(await failure())
    assert endpoint.asked == []
    set_env(fleet.home.env_file, "REVIEWER", KEY)
    for response, cause, words in (
        (refusal(401, f"Wrong key: {KEY[:9]}***"), Cause.NOT_LOGGED_IN, "the key in REVIEWER"),
        (refusal(404, "model 'small' not found"), Cause.OTHER, "'small' not found. Check"),
        (refusal(429, f"Slow down, {KEY}", retry_after=3600), Cause.RATE_LIMIT, "Slow down"),
        (refusal(400, "Never"), Cause.OTHER, "HTTP 400: Never"),
        (refusal(307, "", location="/elsewhere"), Cause.OTHER, "base_url"),
        ((502, "<html>Bad gateway</html>"), Cause.UNREACHABLE, "HTTP 502"),
        ((200, "<html>Welcome</html>"), Cause.OTHER, "did not send a chat completion"),
        ((200, {"error": {"message": "Upstream died"}}), Cause.OTHER, "Upstream died"),
        (completion(None), Cause.OTHER, "an empty reply"),
        (completion("<think>Hmm", "length", (120, 4096)), Cause.OTHER, "after 4096 tokens"),
        (completion('{"ok": tr', "length", None), Cause.OTHER, "after 4096 tokens"),
        (completion("la " * 400_000), Cause.OTHER, "more than 1 MiB"),
    ):
        endpoint.respond = lambda asked, response=response: response
        error = await failure()
        assert error.failure.cause is cause and words in str(error)
        assert KEY[:9] not in str(error) and "<html>" not in str(error)


@pytest.mark.parametrize(
    "response",
    [
        refusal(400, "request (9000 tokens) exceeds the available context size (4096 tokens)"),
        refusal(400, "This model's maximum context length is 8192 tokens"),
        completion(ANSWER, usage=(2050, 7)),  # Ollama, having dropped the rest
        completion('{"ok"', "length", usage=(8100, 92)),
    ],
)
async def test_a_context_that_is_too_small_is_told_apart(endpoint, use, failure, response):
    endpoint.respond = lambda asked: response
    await use()
    assert isinstance(await failure(Query("Judge it.", "word " * 6000, SCHEMA)), ContextTooSmall)
    assert len(endpoint.asked) == 1


async def test_it_waits_when_told_to_and_gives_up_on_silence(endpoint, use, ask, failure):
    responses, released = [completion(ANSWER), refusal(429, "", retry_after=0)], threading.Event()
    endpoint.respond = lambda asked: responses.pop()
    await use()
    assert await ask() == ANSWER
    endpoint.respond = lambda asked: released.wait() and completion(ANSWER)
    await use(timeout_seconds=0.05)
    assert "did not reply in 0.05 seconds" in str(await failure())
    released.set()


async def test_a_babble_without_usage_is_still_counted(fleet, endpoint, use, failure):
    endpoint.respond = lambda asked: completion("la, " * 500, "length", usage=None)
    await use({"cost_guard": {"daily_limit_usd": 5}})
    await failure()
    assert "500 out" in fleet.say("web", "/usage").text
    assert not any("cannot price" in message.text for message in fleet.posted)


async def test_a_proxy_serves_a_hosted_api_and_never_this_machine(fleet, endpoint, use, ask):
    with LoopbackProxy({"api.example.invalid": endpoint.server_port}) as proxy:
        set_env(fleet.home.env_file, "HTTP_PROXY", proxy.address)
        await use({"cost_guard": {"daily_limit_usd": 5}})
        await ask()
        assert proxy.asked == []
        await use({"cost_guard": {"daily_limit_usd": 5}}, base_url="http://api.example.invalid/v1")
        await ask()
    assert proxy.asked == ["api.example.invalid"] and len(endpoint.asked) == 2
    await fleet.expect("general", "cannot price api.example.invalid")


async def test_a_review_that_does_not_fit_is_shortened_around_the_person(fleet, endpoint, use):
    def respond(asked):
        fits = len(asked.body["messages"][-1]["content"]) < 4_000
        return completion({"verdict": "no_action"}) if fits else refusal(400, "context length")

    endpoint.respond = respond
    await use({"reflection": {"memory_interval": 1}, "context": {"enabled": False}})
    fleet.say("web", "/memory add Use tabs")
    fleet.on("Never push", *(f"Step {number}: " + "and so on " * 90 for number in range(50)))
    fleet.say("web", "Never push to the remote")
    await fleet.until(lambda: "nothing to keep" in fleet.request("reflection.overview"))
    last = endpoint.asked[-1].text
    assert "Never push to the remote" in last and "Use tabs" in last and "Step 49" in last
