"""`approve` and `reject`, for rules and proposals alike."""

from agend.cli.client import ask
from agend.cli.output import say
from agend.errors import UserError
from agend.printable import printable


def decide(call: str, ids: tuple[str, ...], *, approve: bool) -> None:
    done, refused = ask(call, ids=ids, approve=approve)
    if done or not refused:
        say("\n".join(done) or "Nothing is waiting.")
    if refused:
        raise UserError(printable("\n".join(refused)))
