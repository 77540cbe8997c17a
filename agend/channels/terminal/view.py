"""The chat as lines of text, with buttons as numbered choices."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import indent

import click

from agend.control.protocol import Json
from agend.messaging.messages import Priority
from agend.printable import printable

_HEADING = re.compile(r"^#{1,6} +(.*)", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Choice:
    label: str
    token: str
    key: str  # of its message
    blocking: bool  # an agent waits for it


class View:
    def __init__(self, write: Callable[[str], None], *, redraws: bool = False) -> None:
        """With `redraws`, the caller keeps `progress` on screen; else its new lines are written."""
        self.choices: dict[int, Choice] = {}
        self.progress = ""
        self.steer: str | None = None  # the token that hands what is queued to the turn
        self._write = write
        self._redraws = redraws
        self._lines_written: set[str] = set()
        self._asking: str | None = None  # the key of a message that the next line replies to
        self._replied_to: str | None = None  # a tap has its toast; a typed answer has the footer

    def take(self, frame: Json) -> None:
        match frame["type"]:
            case "message":
                self._message(frame)
            case "progress" if frame["final"] and frame["buttons"]:
                self._digest_ending(frame)
            case "progress":
                self._progress(frame)
            case "amend":
                self._withdraw(frame["key"])
                if frame["key"] == self._replied_to and frame.get("footer"):
                    self._write(_dim(frame["footer"]))
            case "toast" if frame["text"]:
                self._write(_dim(frame["text"]))

    def interpret(self, line: str) -> Json:
        """What a typed line sends: a tap, the answer to an open card, or a message."""
        asking, self._asking, self._replied_to = self._asking, None, None
        if line.isdecimal() and (choice := self.choices.get(int(line))):
            return {"tap": choice.token}
        # Moving on frees the numbers; a blocked agent's choices stay until they are answered.
        self.choices = {number: c for number, c in self.choices.items() if c.blocking}
        self._replied_to = next((choice.key for choice in self.choices.values()), None)
        return {"say": line, "replies_to": asking or self._replied_to}

    def _message(self, message: Json) -> None:
        numbers = {choice.token: number for number, choice in self.choices.items()}
        self._withdraw(message["key"])
        if message["asks_for_text"]:
            self._asking = message["key"]
        parts = [
            _dim(message["preface"]),
            printable(message["text"]),
            indent(printable(message["code"]), "    "),
            indent(_dim(message["details"]), "  │ "),
            *(f"📎 {printable(path)}" for path in message["files"]),
            _dim(message["footer"]),
            indent(_dim(_HEADING.sub(r"\1", message.get("appendix", ""))), "  │ "),
            _dim(message.get("hint", "")),
            *(self._offer(row, message, numbers) for row in message["buttons"]),
        ]
        self._write("\n".join(filter(None, parts)) + "\n")

    def _offer(self, row: list[Json], message: Json, earlier: dict[str, int]) -> str:
        """Numbers go on from any that are open, so that a late `1` cannot hit a newer request."""
        blocking = message["priority"] == Priority.APPROVAL
        shown = []
        for button in row:
            number = earlier.get(button["token"]) or max(self.choices, default=0) + 1
            self.choices[number] = Choice(**button, key=message["key"], blocking=blocking)
            shown.append(click.style(f"[{number}] ", bold=True) + printable(button["label"]))
        return "  ".join(shown)

    def _withdraw(self, key: str | None) -> None:
        self.choices = {number: c for number, c in self.choices.items() if c.key != key}

    def _digest_ending(self, view: Json) -> None:
        """The rest came before the answer. It has no numbers, as `1` may be the reply to that."""
        self._write(_dim(f"{view['text'].splitlines()[-1]} · /diff turn · /undo") + "\n")

    def _progress(self, view: Json) -> None:
        heading, *lines = view["text"].splitlines()
        self.progress = "" if view["final"] else printable(view["text"])
        if steer := view.get("steer"):
            self.progress += f"   [Ctrl-S] {printable(steer['label'])}"
        self.steer = steer and steer["token"]
        if self._redraws:
            news = [view["text"]] if view["final"] else []
        else:
            lines = [line.rstrip("→…") for line in lines]  # or each would come twice
            lines = [f"📋 {view['step']}", *lines] if view.get("step") else lines
            news = [line for line in lines if line not in self._lines_written]
            news = [*news, heading] if view["final"] else news
            self._lines_written = set() if view["final"] else set(lines)
        if news:
            self._write(_dim("\n".join(news)))


def _dim(text: str) -> str:
    return click.style(printable(text), dim=True) if text else ""
