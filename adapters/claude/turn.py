"""When one of AgEnD's turns is over. No I/O.

The CLI answers its queue of messages in runs, each from an `init` frame to a `result`. A turn is
usually one run. It takes a second when a steer arrives during the final reply, or when the CLI
had just begun a run of its own as the prompt was written. So a turn lasts until no run is open
and none of its messages is queued, and its answer is that of every run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from adapters.claude.prompts import texts_of
from adapters.events import Failure, Outcome, SteerDelivered, TurnEnded
from adapters.session import Json


@dataclass(slots=True)
class ClaudeTurn:
    began: float  # Unix time
    queued: dict[str, str | None] = field(default_factory=dict)  # message uuid: steer id, if any
    running: bool = False
    stopping: bool = False  # takes no more steers
    unsent: int = 0  # prompts that were held behind this turn, and cancelled with it
    first_unanswered: str | None = None  # the message to rewind to, if the provider refuses
    answers: list[str] = field(default_factory=list)
    said: str = ""  # the latest words, which are an answer if a Stop hook sends the model back
    outcome: Outcome = Outcome.CANCELLED  # of the last run; with none, the prompt was withdrawn
    failure: Failure | None = None

    @property
    def is_over(self) -> bool:
        return not self.running and not self.queued

    def follow(self, frame: Json) -> Iterator[SteerDelivered]:
        match frame:
            case {"type": "system", "subtype": "init"}:
                self.running = True
            case {"type": "command_lifecycle", "state": "started", "command_uuid": uuid}:
                yield from self._taken(uuid)
            case {"type": "user", "isReplay": True, "uuid": uuid}:
                yield from self._taken(uuid)
            case {"type": "command_lifecycle", "state": state, "command_uuid": uuid}:
                if state != "queued" and self.queued.pop(uuid, "") is None:
                    self.outcome, self.failure = Outcome.CANCELLED, None  # the prompt never ran
            case {"type": "assistant", "parent_tool_use_id": None, "message": message}:
                self.said = "\n".join(texts_of(message["content"]))
            case {"type": "user", "parent_tool_use_id": None, "hook_feedback": {"event": "Stop"}}:
                self.answers.append(self.said)
            case {"type": "result"}:
                for uuid in frame.get("user_message_uuids") or ():
                    yield from self._taken(uuid)

    def end_run(self, result: Json, failure: Failure | None) -> None:
        self.running = False
        if str(result.get("terminal_reason")).startswith("aborted"):
            self.outcome, self.failure = Outcome.CANCELLED, None
        elif failure:
            self.outcome, self.failure = Outcome.FAILED, failure
        else:
            self.outcome, self.failure = Outcome.COMPLETED, None
            self.first_unanswered = None
            self.answers.append(result.get("result") or "")

    def cut_off(self, failure: Failure | None) -> None:
        """The CLI has gone: by itself, with a `failure`, or because it was stopped."""
        if not self.is_over:
            self.outcome = Outcome.FAILED if failure else Outcome.CANCELLED
            self.failure = failure

    def ending(self) -> TurnEnded:
        return TurnEnded(self.outcome, "\n\n".join(filter(None, self.answers)), self.failure)

    def _taken(self, uuid: str) -> Iterator[SteerDelivered]:
        if uuid in self.queued:
            self.running = True
            self.first_unanswered = self.first_unanswered or uuid
            if (steer_id := self.queued.pop(uuid)) is not None:
                yield SteerDelivered(steer_id)
