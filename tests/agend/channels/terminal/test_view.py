from agend.channels.terminal.view import View
from agend.messaging.address import GENERAL
from agend.messaging.messages import Message
from agend.stored import Codec


def test_only_the_next_line_replies_to_a_message_that_asks_for_text():
    view, prompt = View(lambda _: None), Message(GENERAL, "Words?", key="k", asks_for_text=True)
    view.take({"type": "message", **Codec[Message]().encode(prompt)})
    assert view.interpret("Use pnpm") == {"say": "Use pnpm", "replies_to": "k"}
    assert view.interpret("Hello") == {"say": "Hello", "replies_to": None}
