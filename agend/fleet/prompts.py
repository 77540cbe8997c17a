"""From a person's message to the prompt that their agent gets."""

import re
from dataclasses import replace

from agend.fleet.work import Origin, Work
from agend.messaging.address import Address
from agend.messaging.messages import Incoming
from agend.messaging.people import Person, Role

ATTACHMENT = re.compile(r"^\[Attached file: (.+)\]$", re.MULTILINE)


def work_from(incoming: Incoming, text: str, *, with_quote: bool = True) -> Work:
    """The person's own words are told apart from the rest."""
    quoted = incoming.quoted if with_quote else ""
    parts = [
        f"[Replying to]\n{quoted}\n[End of quote]" if quoted else "",
        text,
        *(f"[Forwarded from someone else]\n{one}\n[End of forward]" for one in incoming.forwards),
        *(f"[Attached file: {path}]" for path in (*incoming.images, *incoming.files)),
    ]
    work = Work(
        Origin.PERSON,
        "\n\n".join(filter(None, parts)),
        words=text if incoming.person.role >= Role.MEMBER else "",
        images=tuple(map(str, incoming.images)),
    )
    return asked_by(incoming.person, incoming.address, work)


def asked_by(person: Person, at: Address, work: Work) -> Work:
    return replace(work, channel=at.channel, person=person.id, speaker=person.name)
