"""The ways to ask for an agent, and the person's approval."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from pydantic import AliasChoices, Field

from adapters.redaction.redactor import Redactor
from adapters.registry import BACKENDS
from adapters.session import Json, Permissions
from agend.config.instances import FILE_PREFIX
from agend.config.live import LiveConfig
from agend.control.protocol import Connection
from agend.control.server import ControlServer
from agend.errors import UserError
from agend.features.spawning.building import AgentBuilder
from agend.features.spawning.checks import SpawnChecks
from agend.features.spawning.plan import SpawnPlan
from agend.features.spawning.worktrees import BRANCH_PREFIX
from agend.fleet.agent import Agent
from agend.fleet.commands import Call, Commands, Group, Press
from agend.fleet.spec import least
from agend.fleet.tools import Arguments, Line, Texts, Tool, Toolbox, ToolSet
from agend.git import Git, repository_root
from agend.messaging.address import GENERAL, Address
from agend.messaging.buttons import Action, Button
from agend.messaging.chat import Chat
from agend.messaging.messages import Message, Priority
from agend.services.guards.in_force import GuardsInForce
from agend.services.hops import HOPS
from memory.guards.guard import MAX_REASON_CHARS, Guard
from memory.scopes import Scope

MAX_WAITING = 10  # requests from one agent
MAX_PROMPT_CHARS = 2_000  # the person reads all of it before approving
MAX_TAGS = 20
_NOT_IN_A_BRANCH = re.compile(r"[^\w-]+")
_PLAIN_QUOTES = str.maketrans("“”", '""')  # as phones type them


class SpawnArgs(Arguments):
    directory: str
    name: Line = Field(
        "",
        validation_alias=AliasChoices("name", "topic_name"),
        description="Default: the directory's name.",
    )
    description: Line = ""
    backend: Line = Field("", description=", ".join(BACKENDS))
    model: Line = ""
    tags: Texts = Field(default_factory=list, max_length=MAX_TAGS)
    branch: Line = Field("", description="Work in a new git worktree, on this branch.")
    permissions: Permissions | None = None
    system_prompt: str = Field("", alias="systemPrompt", max_length=MAX_PROMPT_CHARS)


class ApproveSpawn(Action, SpawnPlan, kind="spawn.approve"): ...


class DenySpawn(Action, SpawnPlan, kind="spawn.deny"): ...


@dataclass(eq=False, repr=False)
class SpawnRequests:
    chat: Chat
    redact: Redactor
    config: LiveConfig
    checks: SpawnChecks
    builder: AgentBuilder
    guards: GuardsInForce

    def install(self, toolbox: Toolbox, commands: Commands, server: ControlServer) -> None:
        about = "Ask the person to add an agent to the fleet."
        toolbox.add(Tool("create_instance", about, ToolSet.FULL, SpawnArgs, self._tool))
        commands.add(
            "spawn", self._command, "cooperation.spawn_command", Group.FLEET, "NAME PATH [BACKEND]"
        )
        commands.on_press(ApproveSpawn, self._approve)
        commands.on_press(DenySpawn, self._deny)
        server.streams["spawn"] = self._request

    def _tool(self, agent: Agent, args: SpawnArgs) -> str:
        plan = self._plan_for(agent, args)
        self.checks.check(plan)
        self.checks.check_reach(plan, self.checks.agents.reached_by(agent))
        name, waiting = plan.name, self.chat.buttons.messages
        if waiting(_key(agent.name, name)):
            raise UserError(f"The person has yet to answer about {name}.")
        if len(waiting(_key(agent.name))) >= MAX_WAITING:
            raise UserError(f"The person has yet to answer {MAX_WAITING} such requests of yours.")
        self._ask(plan, self.config.text("cooperation.wants_agent", caller=agent.name, name=name))
        return f"The person is asked about {name}. Their answer will start a new turn of yours."

    def _command(self, call: Call) -> None:
        try:
            words = shlex.split(call.args.translate(_PLAIN_QUOTES))
        except ValueError:
            words = []
        if len(words) not in (2, 3):
            raise UserError(call.text("cooperation.spawn_usage", known=", ".join(BACKENDS)))
        name, typed, *backend = words
        roots = self.config.current.project_roots or [Path.home()]
        candidates = [self.checks.locate(typed, root) for root in roots]
        directory = next(filter(Path.exists, candidates), candidates[0])
        plan = SpawnPlan(
            name=name,
            directory=str(directory),
            thread=call.address.thread,
            settings={"backend": backend[0].lower()} if backend else {},
        )
        self.checks.check(plan)
        self.checks.check_reach(plan, call.agents)
        if directory.exists() and self.checks.neighbours(directory):
            self._offer_worktree(call, plan)
        elif directory.exists():
            self.builder.build(plan)
        else:  # it may be a typing mistake
            self._ask(plan, call.text("cooperation.confirm_agent", name=name))

    def _offer_worktree(self, call: Call, shared: SpawnPlan) -> None:
        text, directory = call.text, Path(shared.directory)
        rows = [[Button(text("cooperation.share_folder"), ApproveSpawn(**dict(shared)))]]
        try:
            own = self._in_worktree(shared)
            kind = "worktree_again" if Path(own.directory).exists() else "worktree_offer"
            offer = text(f"cooperation.{kind}", path=own.directory, branch=own.branch)
            rows.insert(0, [Button(text("cooperation.own_worktree"), ApproveSpawn(**dict(own)))])
        except UserError as error:
            offer = text("cooperation.no_worktree", reason=error)
        rows[-1].append(Button(text("cooperation.deny"), DenySpawn(**dict(shared))))
        call.reply(f"{self._warning(directory)}\n{offer}", rows)

    def _in_worktree(self, plan: SpawnPlan) -> SpawnPlan:
        directory = Path(plan.directory)
        root = repository_root(directory) or directory
        own = {
            "directory": str(self.checks.worktree_for(root, plan.name)),
            "source": str(root),
            "branch": BRANCH_PREFIX + _NOT_IN_A_BRANCH.sub("-", plan.name),
            "subdirectory": str(directory.relative_to(root)),
        }
        self.checks.check(plan := plan.model_copy(update=own))
        if not Git.at(root, self.builder.env).ask_now("rev-parse", "--verify", "--quiet", "HEAD"):
            raise UserError(self.config.text("cooperation.no_commit", path=root))
        return plan

    def _warning(self, directory: Path) -> str:
        names = ", ".join(self.checks.neighbours(directory))
        return self.config.text("cooperation.shared", agents=names, path=directory) if names else ""

    async def _request(self, params: Json, connection: Connection) -> None:
        """For `agend handoff`, which has asked the person."""
        settings = {"backend": params["backend"]}
        name, directory = params["name"], params["directory"]
        plan = SpawnPlan(name=name, directory=directory, thread=GENERAL.thread, settings=settings)
        self.checks.check(plan)
        await self.builder.build_now(plan)
        connection.send({"created": name})

    def _approve(self, press: Press, plan: SpawnPlan) -> str:
        if plan.caller:
            caller = self.builder.agents.named(plan.caller)
            asked = Permissions(str(plan.settings["permissions"]))
            level = {"permissions": least(caller.settings.permissions, asked).value}
            update = {"settings": plan.settings | level, "guards": self._passed_on(caller)}
            options = caller.configured.backend_options.items()  # its work stays on its accounts
            update["profiles"] = {
                name: one.credential_profile for name, one in options if one.credential_profile
            }
            plan = plan.model_copy(update=update)
        self.checks.check(plan)
        self.checks.check_reach(plan, press.agents)
        self.builder.build(plan)
        return press.text("cooperation.approved")

    def _deny(self, press: Press, plan: SpawnPlan) -> str:
        news = f"The person declined the agent {plan.name}. Do not ask again."
        self.builder.tell_caller(plan, news)
        return press.text("cooperation.denied")

    def _plan_for(self, agent: Agent, args: SpawnArgs) -> SpawnPlan:
        own = agent.settings.permissions
        if args.permissions and least(args.permissions, own) is not args.permissions:
            raise UserError(f"A new agent cannot have more than your own permissions, {own}.")
        if any(piece.strip().startswith(FILE_PREFIX) for piece in args.system_prompt.split(",")):
            raise UserError(f"systemPrompt must be the text itself, without {FILE_PREFIX}")
        if self.redact(given := args.model_dump_json()) != given:
            raise UserError(
                "The request seems to hold a secret, and fleet.yaml is no place for one."
            )
        keys = {"description", "backend", "model", "tags", "system_prompt"}
        settings = args.model_dump(include=keys, by_alias=True, exclude_defaults=True)
        settings["permissions"] = (args.permissions or least(own, Permissions.WORKSPACE)).value
        directory = self.checks.locate(args.directory, agent.settings.working_directory)
        name = args.name or "-".join(filter(None, [directory.name, *args.branch.split("/")]))
        return SpawnPlan(
            name=name,
            directory=str(self.checks.worktree_for(directory, name) if args.branch else directory),
            thread=agent.address.thread,
            settings=settings,
            caller=agent.name,
            person=agent.store.get(HOPS).person,
            source=str(directory) if args.branch else "",
            branch=args.branch,
            guards=self._passed_on(agent),
        )

    def _passed_on(self, agent: Agent) -> tuple[Guard, ...]:
        """Its own guards. Those of the fleet and of a project reach a new agent anyway."""
        return tuple(
            one.guard.model_copy(update={"reason": one.reason[:MAX_REASON_CHARS]})
            for one in self.guards.of(agent.configured)
            if one.instance or (one.rule and one.rule.scope_key.scope is Scope.AGENT)
        )

    def _ask(self, plan: SpawnPlan, question: str) -> None:
        text, words = self.config.text, f"{question}\n📁 {plan.directory}"
        if plan.branch:
            words += "\n" + text("cooperation.as_worktree", path=plan.source, branch=plan.branch)
        elif not Path(plan.directory).exists():
            words += "\n" + text("cooperation.new_folder")
        elif warning := self._warning(Path(plan.directory)):
            words += "\n" + warning
        if plan.guards:
            words += "\n" + text("cooperation.keeps_guards", caller=plan.caller)
        # Quoted, so that a value cannot pass for another line of the question.
        quoted = (f"{k}: {json.dumps(v, ensure_ascii=False)}" for k, v in plan.settings.items())
        to, key = Address(plan.thread), _key(plan.caller, plan.name) + uuid4().hex
        message = Message(to, words, Priority.APPROVAL, code="\n".join(quoted), buzz=True, key=key)
        yes = Button(text("cooperation.create"), ApproveSpawn(**dict(plan)))
        self.chat.post(message, [[yes, Button(text("cooperation.deny"), DenySpawn(**dict(plan)))]])


def _key(*names: str) -> str:
    return "/".join(["spawn", *names, ""])  # no name holds a slash
