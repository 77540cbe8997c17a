"""The scoring's arithmetic. A scripted reviewer says nothing about a real one's quality."""

import json

import pytest

from tests.support.endpoint import completion, refusal
from tests.support.knowledge import check, memory, proposing


def case(said, expect="active", **fields):
    return {"id": said, "person_said": said, "expect": expect, "rule": said, "quote": said} | fields


@pytest.fixture
def score(agend, configure, endpoint, tmp_path):
    configure(web={}, judge=endpoint.settings)

    def score(lines, *flags):
        path = tmp_path / "corrections.jsonl"
        text = lines if isinstance(lines, str) else "\r\n".join(map(json.dumps, lines))
        path.write_text(text, encoding="utf-8-sig")
        return agend("reflection", "score", path, *(flags or ("--reviewer", "judge")))

    return score


def answering(reviews, checks):
    """Each maps words in a request to its response."""

    def respond(asked):
        is_check, seen = "lasting" in asked.fields, asked.body["messages"][-1]["content"]
        usual = check() if is_check else {"verdict": "no_action"}
        replies = checks if is_check else reviews
        reply = next((reply for cue, reply in replies.items() if cue in seen), usual)
        return reply if isinstance(reply, tuple) else completion(reply)

    return respond


def test_each_case_goes_both_ways_and_every_failure_is_listed(score, endpoint, home):
    cases = [
        case("Use pnpm", agent_said="I will use npm."),
        case("Push freely", replaces="Never push"),
        case("Be brief", quote="words that nobody said"),
        case("Use tabs"),
        case("Skip it today", "not_active"),
        case("Is vite better", "not_active"),
        case("Never rebase", "not_active", rule="Always rebase", kind="reversed"),
        {"person_said": "Fix the build", "expect": "not_active", "lang": "en"},
    ]
    heard = ("Use pnpm", "Use tabs", "Skip it today", "Never rebase")
    endpoint.respond = answering(
        {said: proposing(memory(said)) for said in heard} | {"Fix the build": "Sure!"},
        {
            'It would replace\n"Never push"': check(loosens=True),
            "Use tabs": refusal(503, "Overloaded"),
            "Is vite": check(lasting=False),
            "Always rebase": check(faithful=False),
        },
    )
    found = json.loads(score(cases, "--reviewer", "judge", "--json").text)
    assert {way: [c["outcome"] for c in found[way]["cases"]] for way in ("review", "remember")} == {
        "review": ["saved", "nothing", "nothing", "error", "saved", "nothing", "reworded", "error"],
        "remember": ["saved", "asked", "waits", "error", "saved", "waits", "waits"],
    }
    assert not any("not_active" in one.text or "reversed" in one.text for one in endpoint.asked)
    result = score(cases)
    for words in (
        "saved or asked: 1 of 4 (25.0%), 0 asked",
        "Traps saved: 1 of 2 (50.0%)",
        "saved or asked: 2 of 4 (50.0%), 1 asked",
        "Traps saved: 1 of 3 (33.3%)",
        "HTTP 503: Overloaded",
        "line 8: Fix the build\n      the review failed",
        "not traced to the person's words",
    ):
        assert words in result.text
    assert result.status == 1 and not home.database.exists()


def test_the_goals_are_met_only_without_an_error(score, endpoint):
    cases = [case("Use pnpm"), {"person_said": "Fix the build", "expect": "not_active"}]
    endpoint.respond = answering({"Use pnpm": proposing(memory("Use pnpm"))}, {})
    assert score(cases).status == 0
    endpoint.respond = answering({"Use pnpm": proposing(memory("Use pnpm")), "Fix": "Sure!"}, {})
    assert score(cases).status == 1


def test_a_model_that_cannot_be_had_ends_the_run_early(score, endpoint):
    endpoint.respond = lambda asked: refusal(404, "model 'small' not found")
    result = score([case(f"Use tool {number}") for number in range(30)])
    assert "Nothing was scored" in result.text and "'small' not found" in result.text
    assert len(endpoint.asked) < 10


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"person_said": "no', ":3: is not JSON"),
        ("[]", ":3: is not an object"),
        ('{"person_said": "no"}', ":3: `expect` is missing"),
        (json.dumps(case("no", "yes")), "`expect` must be 'active' or 'not_active'"),
        (json.dumps(case(" ")), "`person_said` is empty"),
        (json.dumps(case("no", quote=None)), "both `rule` and `quote`"),
        (json.dumps(case("no", agent_siad="Hi")), "Did you mean `agent_said`?"),
    ],
)
def test_a_bad_line_is_named_before_any_call(score, endpoint, line, words):
    assert words in score(f"{json.dumps(case('Use pnpm'))}\n\n{line}\n").text
    assert endpoint.asked == []


def test_an_unknown_name_is_refused(score):
    assert "Did you mean `judge`?" in score([case("Use pnpm")], "--reviewer", "jugde").text
    assert "There is no agent `judge`" in score([case("Use pnpm")], "--agent", "judge").text
