"""A gate for a session under test, which decides by a word in the call."""

import asyncio

REASON = "我自己 push"
PATIENCE = 60  # seconds


class WordGate:
    """Stops what says "stop", fails on "crash", and holds "wait" until it is told."""

    def __init__(self):
        self.calls = []
        self._waiting = asyncio.Queue()

    async def __call__(self, call):
        self.calls.append(call)
        words = " ".join([call.name, call.command, *(path.name for path in call.writes)])
        if "crash" in words:
            raise RuntimeError("hunter2")
        if "wait" in words:
            verdict = asyncio.get_running_loop().create_future()
            self._waiting.put_nowait(verdict)
            return await verdict
        return REASON if "stop" in words else None

    async def held(self):
        """The future verdict on the next call that waits."""
        async with asyncio.timeout(PATIENCE):
            return await self._waiting.get()
