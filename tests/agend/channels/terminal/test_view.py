import click

from agend.channels.terminal.view import View
from agend.messaging.address import GENERAL
from agend.messaging.messages import KeyboardButton, Message, ProgressView
from agend.stored import Codec


def test_only_the_next_line_replies_to_a_message_that_asks_for_text():
    view, prompt = View(lambda _: None), Message(GENERAL, "Words?", key="k", asks_for_text=True)
    view.take({"type": "message", **Codec[Message]().encode(prompt)})
    assert view.interpret("Use pnpm") == {"say": "Use pnpm", "replies_to": "k"}
    assert view.interpret("Hello") == {"say": "Hello", "replies_to": None}


def progress(text, **fields):
    view = ProgressView(GENERAL, "k", text, "", **fields)
    return {"type": "progress", **Codec[ProgressView]().encode(view)}


def test_a_pipe_gets_each_step_and_line_of_progress_once():
    written = []
    view = View(lambda text: written.extend(click.unstyle(text).splitlines()))
    view.take(progress("⏳ 1s · Fix (1/2)\n💬 Found it.\nTest ❌", step="Fix (1/2)"))
    view.take(progress("⏳ 2s · Fix (1/2)\n💬 Found it.\nTest ❌→…", step="Fix (1/2)"))
    view.take(progress("✅ Done\nTest ❌→✅", final=True))
    assert written == ["📋 Fix (1/2)", "💬 Found it.", "Test ❌", "Test ❌→✅", "✅ Done"]


def test_steer_now_is_a_key_for_as_long_as_it_is_offered():
    view = View(lambda _: None, redraws=True)
    view.take(progress("⏳\n📥 1 queued", steer=KeyboardButton("Steer now", "token")))
    assert (view.steer, view.choices) == ("token", {})
    assert view.progress.endswith("📥 1 queued   [Ctrl-S] Steer now")
    view.take(progress("✅ Done", final=True))
    assert (view.steer, view.progress) == (None, "")
