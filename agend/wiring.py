"""Hands each feature the services that it names, and installs it."""

from collections.abc import Callable
from functools import partial

from agend.app import App
from agend.features.addressing.commands import AgentCommand
from agend.features.context.alerts import LoopAlerts
from agend.features.context.commands import ContextCommands
from agend.features.context.failover import Failover
from agend.features.context.gatekeeper import GatekeeperMode
from agend.features.context.handover import Handovers
from agend.features.context.limits import UsageLimits
from agend.features.context.resume import Resuming
from agend.features.context.summaries import Summaries
from agend.features.context.triggers import SummaryTriggers
from agend.features.cooperation import guidance
from agend.features.cooperation.delegations import DelegationStore
from agend.features.cooperation.holding import HeldMessages
from agend.features.cooperation.members import Members
from agend.features.cooperation.relay import MessageRelay
from agend.features.cooperation.results import DelegationResults
from agend.features.cooperation.tasks import TaskCommands
from agend.features.cooperation.tools import MessageTools
from agend.features.echo.messages import Echoes
from agend.features.guards.breaches import Breaches
from agend.features.guards.cards import GuardCards
from agend.features.guards.commands import GuardCommands
from agend.features.guards.editor import GuardEditor
from agend.features.guards.finishing import FinishGuards
from agend.features.guards.gate import GuardGate
from agend.features.guards.requests import GuardRequests
from agend.features.guards.testing import TestTracker
from agend.features.help import cli_commands
from agend.features.help import commands as help_commands
from agend.features.learning import expiry
from agend.features.learning.checks import RuleChecks
from agend.features.learning.notices import RuleNotices
from agend.features.learning.remember import RememberTool
from agend.features.lifecycle import sleeping
from agend.features.lifecycle.crashes import Crashes
from agend.features.lifecycle.hangs import Hangs
from agend.features.lifecycle.models import ModelCommands
from agend.features.lifecycle.pausing import Pausing
from agend.features.lifecycle.subagents import LateResults
from agend.features.lifecycle.waking import Waking
from agend.features.memory import briefing as rule_briefing
from agend.features.memory import decisions
from agend.features.memory.commands import MemoryCommands
from agend.features.memory.requests import MemoryRequests
from agend.features.memory.screens import RuleScreens
from agend.features.memory.taps import RuleTaps
from agend.features.people.commands import PeopleCommands
from agend.features.people.deciding import Decisions
from agend.features.people.requests import ColleagueRequests
from agend.features.people.strangers import Strangers
from agend.features.permissions.commands import PermissionCommands
from agend.features.planning.gate import PlanGate
from agend.features.planning.plans import Plans
from agend.features.progress.messages import ProgressMessages
from agend.features.reflection import requests as reflection_requests
from agend.features.reflection.commands import ReflectionCommands
from agend.features.reflection.consolidation import ConsolidationPlanner
from agend.features.reflection.overview import ReviewOverview
from agend.features.reflection.proposals import PendingProposals
from agend.features.reflection.scheduler import ReviewScheduler
from agend.features.reflection.sources import point_to_wiki, skill_views
from agend.features.schedules import requests as schedule_requests
from agend.features.schedules import tools as schedule_tools
from agend.features.schedules.commands import ScheduleCommands
from agend.features.schedules.editor import ScheduleEditor
from agend.features.schedules.runner import ScheduleRunner
from agend.features.sessions.attaching import Attaching
from agend.features.sessions.commands import SessionCommands
from agend.features.sessions.finding import Finder
from agend.features.sessions.following import Following
from agend.features.sessions.handoff import Handoffs
from agend.features.sessions.switching import Switching
from agend.features.sharing.copies import Copies
from agend.features.sharing.diff import DiffCommand
from agend.features.sharing.reply import ReplyTool
from agend.features.skills import briefing as skill_briefing
from agend.features.skills.changes import SkillChanges
from agend.features.skills.commands import SkillCommands
from agend.features.skills.updates import SkillUpdates
from agend.features.skills.uses import SkillUses
from agend.features.spawning.asking import SpawnRequests
from agend.features.spawning.building import AgentBuilder
from agend.features.spawning.checks import SpawnChecks
from agend.features.spawning.retiring import Retiring
from agend.features.status.commands import StatusCommands
from agend.features.status.fleet import FleetStatus
from agend.features.status.report import HealthReport
from agend.features.undo.cards import RestoreCards
from agend.features.undo.commands import UndoCommands
from agend.features.undo.rewinding import Rewinding
from agend.features.usage.daily_summary import DailyReport
from agend.features.usage.report import UsageReport
from agend.features.usage.tracking import UsageTracker
from agend.services.schedules.store import ScheduleStore
from agend.stored import Store
from reflection.cadence import CadenceFile
from reflection.review.learner import Learner
from reflection.review.reviewer import Reviewer


def _status(app: App) -> None:
    agents, status, overview = app.agents, app.status, app.overview
    fleet = FleetStatus(app.text, overview, status)
    fleet.install(app.commands)
    StatusCommands(app.text, status, overview, fleet, app.backends.env).install(app.commands)
    report = HealthReport(app.db, app.redact, app.config, agents, status, overview, app.health)
    report.install(app.bus, app.server)


def _help(app: App) -> None:
    help_commands.install(app.commands)
    cli_commands.install(app.text, app.commands, app.outcomes)


def _progress(app: App) -> None:
    ProgressMessages(app.db, app.chat, app.text, app.background).install(app.bus, app.status)


def _lifecycle(app: App) -> None:
    db, chat, text, agents, bus = app.db, app.chat, app.text, app.agents, app.bus
    background, sessions, commands = app.background, app.sessions, app.commands
    waking = Waking(db, chat, text, sessions)
    models = ModelCommands(db, chat, text, app.redact, background, app.backends)
    models.install(commands, bus, agents)
    Pausing(db, text, agents, background, sessions, waking).install(commands, bus)
    crashes = Crashes(db, chat, text, agents, background, sessions, app.cancelling, waking)
    crashes.install(commands, bus, app.health)
    hangs = Hangs(db, chat, text)
    hangs.install(commands, bus, app.health, background)
    app.overview.add("hang", hangs.finding)
    LateResults(db, chat, text, agents, background).install(bus)
    background.add_loop(partial(sleeping.watch, app.config, agents, sessions))


def _sessions(app: App) -> None:
    db, chat, text, redact, agents = app.db, app.chat, app.text, app.redact, app.agents
    finder = Finder(redact, agents, app.histories)
    switching = Switching(app.bus, chat, text, redact, app.journal, app.histories, app.sessions)
    switching.install(app.jobs)
    SessionCommands(db, text, app.slow_replies, finder, switching).install(app.commands)
    Handoffs(db, chat, app.config, agents, finder).install(app.server)
    following = Following(db, chat, text, app.histories, finder, switching)
    Attaching(
        *(text, agents, app.background, app.backends, app.specs),
        *(app.sessions, app.transcripts, following),
    ).install(app.bus, app.server)


def _undo(app: App) -> None:
    rewinding = Rewinding(app.histories, app.sessions)
    rewinding.install(app.bus, app.briefing)
    cards = RestoreCards(app.text, app.redact)
    UndoCommands(
        app.db, app.chat, app.text, app.journal, app.slow_replies, app.changes, cards, rewinding
    ).install(app.commands, app.jobs)


def _context(app: App) -> None:
    db, chat, text, agents, bus = app.db, app.chat, app.text, app.agents, app.bus
    journal, redact, background, sessions = app.journal, app.redact, app.background, app.sessions
    commands, jobs, outcomes, board = app.commands, app.jobs, app.outcomes, app.task_board
    summaries = Summaries(
        app.home, db, bus, journal, text, redact, background, app.model, board.for_summary
    )
    summaries.install(agents, app.retention)
    SummaryTriggers(journal, text, app.driver, summaries).install(bus, jobs)
    resuming = Resuming(app.db, journal, text, summaries)
    resuming.install(bus, app.briefing, outcomes)
    gatekeeper = GatekeeperMode(db, journal, redact, sessions, summaries, resuming)
    gatekeeper.install(bus, jobs, app.briefing, app.retention)
    ContextCommands(
        db, bus, chat, text, background, sessions, app.driver, summaries, resuming, gatekeeper
    ).install(commands, jobs, agents)
    handovers = Handovers(chat, text, app.backends, sessions, app.retries, summaries)
    handovers.install(commands, jobs)
    limits = UsageLimits(
        db, chat, app.config, agents, app.clock, background, app.retries, handovers
    )
    limits.install(commands, bus, outcomes, app.overview, app.cancelling)
    Failover(text, app.clock).install(bus, outcomes)
    LoopAlerts(db, chat, text, redact, app.cancelling, summaries).install(commands, bus)


def _permissions(app: App) -> None:
    screen = PermissionCommands(app.db, app.text, app.redact, app.background, app.sessions)
    screen.install(app.commands)


def _planning(app: App) -> None:
    PlanGate(app.db).install(app.bus, app.specs, app.briefing)
    plans = Plans(app.chat, app.text, app.follow_ups)
    plans.install(app.commands, app.bus, app.outcomes)
    app.status.add("planning", plans.status)
    app.overview.add("planning", plans.finding)
    app.cancelling.also_drop("plan", plans.drop)


def _usage(app: App) -> None:
    meter, limit = app.meter, app.daily_limit
    limit.install(app.commands, app.bus, app.health)
    app.overview.add("cost_guard", limit.finding)
    summary = DailyReport(app.db, app.chat, app.config, app.agents, meter, app.overview)
    UsageTracker(app.db, meter, limit, summary).install(app.bus, app.background)
    UsageReport(app.text, meter, limit).install(app.commands)


def _sharing(app: App) -> None:
    db, redact, specs = app.db, app.redact, app.specs
    copies = Copies(app.home.run / "sent", app.messages)
    ReplyTool(copies, db, app.chat, redact, specs).install(app.toolbox)
    DiffCommand(
        *(copies, db, app.text, redact),
        *(specs, app.slow_replies, app.changes, app.backends.env),
    ).install(app.commands)


def _cooperation(app: App) -> None:
    db, chat, text, redact, agents = app.db, app.chat, app.text, app.redact, app.agents
    delegations, relay = DelegationStore(db), MessageRelay(chat, text, redact, agents)
    members = Members(app.config, agents, app.status, delegations)
    results = DelegationResults(text, redact, agents, delegations, relay)
    held = HeldMessages(db, chat, redact, app.config, agents, relay, results)
    guidance.install(app.briefing, members)
    members.install(app.toolbox)
    results.install(app.bus, app.outcomes)
    held.install(app.commands)
    MessageTools(redact, members, delegations, results, held).install(app.toolbox)
    TaskCommands(app.task_board, redact, members).install(app.toolbox, app.commands)


def _schedules(app: App) -> None:
    chat, redact, config, agents = app.chat, app.redact, app.config, app.agents
    schedules = ScheduleStore(app.db)
    runner = ScheduleRunner(schedules, chat, redact, config, agents, app.clock)
    editor = ScheduleEditor(schedules, chat, redact, config, agents, runner)
    runner.install(app.background, app.bus, app.outcomes)
    ScheduleCommands(redact, config, editor).install(app.commands)
    schedule_requests.install(app.server, editor)
    schedule_tools.install(app.toolbox, editor)


def _spawning(app: App) -> None:
    chat, redact, config, agents = app.chat, app.redact, app.config, app.agents
    builder = AgentBuilder(
        app.db, chat, redact, config, agents, app.background, app.reloader, app.backends.env
    )
    builder.install(app.bus)
    checks = SpawnChecks(app.home, config, agents)
    SpawnRequests(chat, redact, config, checks, builder, app.guards).install(
        app.toolbox, app.commands, app.server
    )
    Retiring(
        *(app.db, chat, redact, config, agents, app.background),
        *(app.slow_replies, app.cancelling, app.reloader, app.backends.env),
    ).install(app.commands, app.bus)


def _people(app: App) -> None:
    store = Store(app.db)
    Strangers(store, app.chat, app.config, app.people).install(app.bus)
    ColleagueRequests(app.chat).install(app.bus)
    PeopleCommands(Decisions(store, app.chat, app.agents, app.held)).install(app.commands)


def _addressing(app: App) -> None:
    AgentCommand(app.addressees).install(app.commands)


def _echo(app: App) -> None:
    Echoes(app.chat, app.redact).install(app.bus)


def _memory(app: App) -> None:
    rules = app.knowledge.rules
    rule_briefing.install(rules, app.people, app.text, app.briefing, app.status, app.bus)
    screens = RuleScreens(app.db, rules, app.guard_offers)
    MemoryCommands(rules, screens).install(app.commands)
    RuleTaps(rules, screens).install(app.commands)
    MemoryRequests(app.db, app.text, app.redact, app.agents, rules).install(app.server)
    decisions.install(app.knowledge, app.toolbox)


def _learning(app: App) -> None:
    knowledge, background = app.knowledge, app.background
    learner = Learner(knowledge, app.journal)
    RememberTool(app.journal, learner, app.people).install(app.toolbox, app.briefing)
    notices = RuleNotices(
        Store(app.db), app.chat, app.text, app.agents, knowledge.rules, app.guard_offers
    )
    notices.install(app.commands, app.bus)
    checks = RuleChecks(app.agents, background, app.model, knowledge.candidates, learner, notices)
    checks.install(app.bus)
    background.add_loop(partial(expiry.run, app.db, knowledge.rules))


def _guards(app: App) -> None:
    db, bus, text, redact, guards = app.db, app.bus, app.text, app.redact, app.guards
    cards = GuardCards(db, text, redact, app.approvals, guards)
    tests, breaches = TestTracker(db), Breaches(db, app.chat, text, guards)
    for part in (cards, tests, breaches):
        part.install(bus)
    GuardGate(
        db,
        bus,
        text,
        redact,
        app.agents,
        app.background,
        app.sessions,
        guards,
        cards,
        tests,
        breaches,
    ).install(app.specs, app.health)
    FinishGuards(bus, text, guards).install(app.tracker, app.outcomes)


def _guard_commands(app: App) -> None:
    agents, rules, offers = app.agents, app.knowledge.rules, app.guard_offers
    editor = GuardEditor(app.text, rules)
    GuardCommands(rules, app.guards, editor, offers).install(app.commands)
    GuardRequests(app.redact, agents, app.guards, editor, offers).install(app.server)


def _skills(app: App) -> None:
    chat, text, redact, agents = app.chat, app.text, app.redact, app.agents
    library, proposals = app.skills, app.skill_proposals
    skill_briefing.install(library, redact, app.briefing)
    SkillUses(library).install(app.bus)
    changes = SkillChanges(app.db, chat, text, redact, app.background, library, proposals)
    changes.install(app.bus)
    updates = SkillUpdates(chat, text, redact, agents, app.knowledge, proposals, changes)
    updates.install(app.commands, app.bus, app.worker, app.outcomes)
    SkillCommands(redact, library, changes).install(app.commands)


def _reflection(app: App) -> None:
    home, db, text, agents, journal = app.home, app.db, app.text, app.agents, app.journal
    knowledge, background, model = app.knowledge, app.background, app.model
    reviewer = Reviewer(knowledge, journal, partial(skill_views, agents, app.skills))
    cadence = CadenceFile(home.cadence, journal)
    reviews = ReviewScheduler(home, db, text, agents, journal, background, model, reviewer, cadence)
    reviews.install(app.bus, app.retention, app.health)
    planner = ConsolidationPlanner(agents, model, knowledge.consolidation, reviewer)
    planner.install(app.bus, background)
    pending, overview = PendingProposals(knowledge, text, agents), ReviewOverview(journal, reviewer)
    ReflectionCommands(db, pending, overview, reviews).install(app.commands)
    reflection_requests.install(app.server, text, agents, knowledge, overview, reviews)
    app.status.add("reflection", pending.status)
    app.status.add_for_fleet("reflection", lambda asked: pending.seen_from(asked).status(None))
    app.briefing.add("wiki", partial(point_to_wiki, home))


# Their order is that of the commands within each group of /help, and decides nothing else.
FEATURES: tuple[Callable[[App], None], ...] = (
    _status,
    _addressing,
    _echo,
    _progress,
    _context,
    _planning,
    _sharing,
    _undo,
    _sessions,
    _lifecycle,
    _permissions,
    _usage,
    _memory,
    _learning,
    _guards,
    _guard_commands,
    _cooperation,
    _schedules,
    _skills,
    _reflection,
    _spawning,
    _people,
    _help,
)
