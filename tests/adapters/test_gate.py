import asyncio
import contextlib

from adapters.gate import CANCELLED, GateChecks
from adapters.session import ToolCall

CALL = ToolCall("Bash", "git push")


async def test_a_refusal_without_words_still_refuses():
    async def gate(call):
        return ""

    assert await GateChecks(gate).refusal(CALL)


async def test_a_gate_that_is_cancelled_from_inside_refuses():
    async def gate(call):
        raise asyncio.CancelledError

    assert await GateChecks(gate).refusal(CALL) == CANCELLED


async def test_a_withdrawn_call_is_refused_whatever_the_gate_then_says():
    async def gate(call):
        checks.withdraw_all()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()

    checks = GateChecks(gate)
    assert await checks.refusal(CALL) == CANCELLED
