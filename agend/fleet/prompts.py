"""From a person's message to the prompt that their agent gets."""

from agend.fleet.work import Origin, Work
from agend.messaging.messages import Incoming


def work_from(incoming: Incoming, text: str, *, with_quote: bool = True) -> Work:
    """The person's own words are told apart from the rest."""
    quoted = incoming.quoted if with_quote else ""
    parts = [
        f"[Replying to]\n{quoted}\n[End of quote]" if quoted else "",
        text,
        *(f"[Forwarded from someone else]\n{one}\n[End of forward]" for one in incoming.forwards),
        *(f"[Attached file: {path}]" for path in (*incoming.images, *incoming.files)),
    ]
    return Work(
        Origin.PERSON,
        "\n\n".join(filter(None, parts)),
        words=text if incoming.listed else "",
        images=tuple(map(str, incoming.images)),
        channel=incoming.address.channel,
    )
