"""A diff that is too long for its conversation."""

from dataclasses import dataclass

from agend.channels.web.pages.page import View, Visit
from agend.errors import UserError
from agend.fleet.agents import Agents
from agend.locales import Translator
from agend.messaging.history import History


@dataclass(eq=False, repr=False)
class DiffPage:
    text: Translator
    agents: Agents
    history: History

    def view(self, visit: Visit) -> View:
        message = self.history.find(int(visit.query["message"]))
        if not (message and message.patch and message.patch.is_file()):
            raise UserError(self.text("web.file_gone"))
        agent = self.agents.at(message.address.thread)
        values = {"message": message, "agent": agent and agent.name}
        return View(self.text("undo.diff"), {}, values, follows=lambda _: False, is_long=True)
