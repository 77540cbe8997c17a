import json

import pytest

from adapters.acp.errors import diagnose
from adapters.claude.errors import api_failure, start_failure
from adapters.codex.errors import is_lost_thread, turn_failure
from adapters.events import Cause
from adapters.failures import too_old
from adapters.transport.peer import Refused

BARE_400 = {
    "claude": lambda words: api_failure(f"API Error: 400 {words}", "unknown", 400, {}),
    "codex": lambda words: turn_failure({"message": json.dumps({"error": {"message": words}})}),
    "acp": lambda words: diagnose(Refused(-32603, f"HTTP 400: {words}"), "login"),
}


@pytest.mark.parametrize("backend", BARE_400)
@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("You're out of extra usage. Add more and keep going.", Cause.BILLING),
        ("Third-party apps now draw from your extra usage, not your plan limits.", Cause.BILLING),
        ("Billing hard limit has been reached", Cause.BILLING),
        ("You have reached your specified API usage limits.", Cause.USAGE_LIMIT),
        ("API key not valid. Please pass a valid API key.", Cause.NOT_LOGGED_IN),
        ("This organization has been disabled.", Cause.ACCOUNT),
        ("Your organization must be verified to stream this model.", Cause.ACCOUNT),
        ("This credential is only authorized for use with Claude Code.", Cause.ACCOUNT),
        ("We've updated our Consumer Terms. Accept them to continue.", Cause.ACCOUNT),
        ("Claude Opus is not available with the Claude Pro plan.", Cause.ACCOUNT),
        ("Project `shop` does not have access to model `x`", Cause.ACCOUNT),
        ("Identity verification is required to continue.", Cause.ACCOUNT),
        ("User location is not supported for the API use.", Cause.ACCOUNT),
        ("The 'x' model requires a newer version of the CLI.", Cause.TOO_OLD),
        ("Could not process image", Cause.REJECTED_INPUT),
        ("prompt is too long: 250000 tokens > 200000 maximum", Cause.REJECTED_INPUT),
        ("tools.3.input_schema: property 'account' has no type", Cause.REJECTED_INPUT),
    ],
)
def test_a_bare_400_blames_the_message_only_when_the_account_is_not_named(backend, words, cause):
    assert BARE_400[backend](words).cause is cause


def test_a_file_that_cannot_be_read_just_now_is_not_a_lost_conversation():
    words = "Failed to resume session: EMFILE: too many open files"
    assert start_failure(words, resuming=True).cause is Cause.CRASHED
    assert not is_lost_thread("failed to read session metadata a: Too many files (os error 24)")
    assert is_lost_thread("failed to read session metadata a: rollout at a is empty")


@pytest.mark.parametrize(
    ("version", "is_old"),
    [("2.1.99", True), ("2.1.100", False), ("2.10.0-beta.1", False), ("", False), ("0.0.0", False)],
)
def test_versions_are_compared_by_number(version, is_old):
    assert bool(too_old(version, "2.1.100", "upgrade")) is is_old
