"""/agent"""

from dataclasses import dataclass, replace

from agend.errors import UserError
from agend.fleet.commands import Call, Commands, Context, Group, Press
from agend.messaging.address import general_of
from agend.messaging.addressees import Addressees
from agend.messaging.buttons import Action, Button, Spends
from agend.messaging.paging import in_groups, turn_to
from agend.messaging.people import Role

PAGE_SIZE = 12
IN_A_ROW = 2


class ChooseAgent(Action, kind="choose_agent", role=Role.GUEST):
    name: str = ""  # empty only turns the page
    page: int = 1


@dataclass(eq=False, repr=False)
class AgentCommand:
    addressees: Addressees

    def install(self, commands: Commands) -> None:
        about = "addressing.command"
        commands.add("agent", self._command, about, Group.FLEET, "[NAME]", role=Role.GUEST)
        commands.on_press(ChooseAgent, self._press)

    def _command(self, call: Call) -> None:
        if not call.person.in_private:
            raise UserError(call.text("addressing.not_here"))
        if call.args:
            self._choose(call, call.args)
        self._show(call, 1, with_buttons=not call.args)

    def _press(self, press: Press, action: ChooseAgent) -> str:
        chosen = self._choose(press, action.name) if action.name else ""
        self._show(press, action.page, press.message)
        return chosen

    def _choose(self, context: Context, typed: str) -> str:
        """Of this chat's agents, since an answer is shown in its agent's own chat."""
        agent = context.agents.within({context.person.channel_id}).typed(typed)
        self.addressees.choose(context.person, agent.name)
        return context.text("addressing.now", name=agent.name)

    def _show(
        self, to: Context, number: int, key: str | None = None, *, with_buttons: bool = True
    ) -> None:
        text, agents = to.text, self.addressees.choices(to.person)
        if (chosen := self.addressees.of(to.person)) is None:
            raise UserError(text("addressing.no_agents"))
        page = turn_to(number, in_groups(agents, PAGE_SIZE))
        buttons = [
            Button(
                f"{'✓ ' * (one is chosen)}{one.display_name or one.name}",
                ChooseAgent(name=one.name, page=page.number),
                Spends.NOTHING,
            )
            for one in page.items
        ]
        rows = [*in_groups(buttons, IN_A_ROW), page.arrows(text, lambda to: ChooseAgent(page=to))]
        words = text("addressing.now", name=chosen.display_name or chosen.name)
        is_choice = with_buttons and len(agents) > 1
        general = replace(to, address=general_of(to.person.channel_id).on(to.address.channel))
        hint = text("addressing.or_reply") if is_choice else ""
        general.reply(words, rows if is_choice else (), key=key, hint=hint)
