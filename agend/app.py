"""The one place that builds services. Nothing here runs until it is started."""

import asyncio
import time
from collections.abc import Callable, Mapping
from functools import partial

from adapters import environment
from adapters.redaction.redactor import Redactor
from adapters.registry import load_backend
from agend.background import Background
from agend.config import Config
from agend.config.live import LiveConfig
from agend.control.server import ControlServer
from agend.fleet.agents import Agents
from agend.fleet.backends import Backends, LoadBackend
from agend.fleet.briefing import Briefing
from agend.fleet.bus import Bus
from agend.fleet.cancelling import Cancelling
from agend.fleet.cards.approvals import Approvals
from agend.fleet.cards.open import OpenCards
from agend.fleet.cards.questions import Questions
from agend.fleet.cards.replies import CardReplies
from agend.fleet.commands import Commands
from agend.fleet.directories import Directories
from agend.fleet.drafts import Drafts
from agend.fleet.driver import TurnDriver
from agend.fleet.events import TurnBegan, TurnFinished
from agend.fleet.follow_ups import FollowUps
from agend.fleet.held import HeldWork
from agend.fleet.histories import Histories
from agend.fleet.jobs import Jobs
from agend.fleet.outcome import Outcomes
from agend.fleet.recorder import Recorder
from agend.fleet.recovery import Recovery
from agend.fleet.retention import Retention
from agend.fleet.retries import Retries
from agend.fleet.router import Router
from agend.fleet.sessions import SessionManager
from agend.fleet.slow_replies import SlowReplies
from agend.fleet.spec import Specs
from agend.fleet.steering import Steering
from agend.fleet.supervisor import Supervisor
from agend.fleet.tools import Toolbox
from agend.fleet.tracker import TurnTracker
from agend.fleet.transcripts import TranscriptFollower
from agend.fleet.worker import Worker
from agend.health import Health
from agend.home import Home
from agend.messaging.addressees import Addressees
from agend.messaging.channel import Channel
from agend.messaging.chat import Chat
from agend.messaging.delivery import Delivery
from agend.messaging.people import People
from agend.messaging.store import MessageStore
from agend.services.background_model import BackgroundModel
from agend.services.changes.problems import SnapshotProblems
from agend.services.changes.records import ChangeRecords
from agend.services.changes.stores import Stores
from agend.services.changes.tracker import ChangeTracker
from agend.services.guards.in_force import GuardsInForce
from agend.services.guards.offers import GuardOffers
from agend.services.hops import follow_hops
from agend.services.knowledge.access import limit_changes
from agend.services.knowledge.scopes import budget_of
from agend.services.knowledge.skill_lending import SkillLending
from agend.services.knowledge.skill_library import SkillLibrary
from agend.services.knowledge.skill_proposals import SkillProposals
from agend.services.overview.records import TurnRecords
from agend.services.overview.service import Overview
from agend.services.reloading import Reloader
from agend.services.secrets import Secrets
from agend.services.status import StatusLines
from agend.services.task_board import TaskBoard
from agend.services.usage.daily_limit import DailyLimit
from agend.services.usage.meter import Meter
from agend.services.usage.store import UsageStore
from agend.stored import Store
from memory.db import Database
from memory.journal import Journal
from memory.knowledge import Knowledge
from memory.proposals import Proposals


class App:
    """Only what starts a fleet holds this. The core and the features get the parts they name."""

    def __init__(
        self,
        home: Home,
        config: Config,
        db: Database,
        redact: Redactor,
        env: Mapping[str, str],
        *,
        withheld: Mapping[str, str] | None = None,
        load: LoadBackend = load_backend,
        clock: Callable[[], float] = time.time,
    ) -> None:
        """`env` is the environment of the CLIs, and `withheld` the secrets kept out of it."""
        self.home, self.db, self.redact, self.clock = home, db, redact, clock
        self.config = live = LiveConfig(config, clock)
        self.text = text = self.config.text
        self.channels: list[Channel] = []
        self.restart = asyncio.Event()  # set to stop a fleet that is then started again

        # What everything stands on.
        self.bus = bus = Bus(db)
        self.background = background = Background(db)
        self.journal = journal = Journal(db, redact)
        self.messages = MessageStore(db, clock)
        self.chat = chat = Chat(db, self.messages, redact)
        self.people = People(db, live)
        text.name_of = self.people.name_of
        self.addressees = Addressees(Store(db), live)
        self.agents = agents = Agents(db, text, self.people)
        self.backends = backends = Backends(home, env, load)

        # Where features plug in.
        self.commands = commands = Commands(text)
        self.slow_replies = SlowReplies(db, background)
        self.jobs = jobs = Jobs(db, chat, text)
        self.briefing = Briefing()
        self.toolbox = Toolbox(db, redact)
        self.retries = retries = Retries(chat, text, redact)
        self.outcomes = Outcomes(db, bus, chat, text, retries)
        self.retention = Retention(db, journal, self.messages, chat.buttons)
        self.health = Health()
        self.status = StatusLines(text)
        self.server = ControlServer(home, db, redact, background)

        # From the queue to the CLI, and back.
        user_home = environment.user_home(env)
        self.skills = SkillLibrary(db, home.skills, user_home, redact.real)
        self.drafts = drafts = Drafts(chat, live)
        lending = SkillLending(home, self.skills)
        self.specs = specs = Specs(
            home, user_home, config.path, self.briefing, self.toolbox, lending.to, drafts.are_shown
        )
        recorder, directories = Recorder(journal, bus), Directories(home, db, chat, text)
        self.transcripts = transcripts = TranscriptFollower(db, bus, redact, recorder, specs)
        self.tracker = tracker = TurnTracker(
            db, bus, redact, recorder, transcripts, self.outcomes, background, drafts
        )
        self.histories = histories = Histories(backends, agents)
        self.sessions = sessions = SessionManager(
            *(db, bus, chat, text, background, backends, histories),
            *(specs, directories, transcripts, tracker),
        )
        self.driver = TurnDriver(db, bus, redact, background, self.briefing, sessions, tracker)
        self.worker = worker = Worker(db, transcripts, tracker, self.driver, jobs)

        # From the person to the queue.
        self.held = held = HeldWork(db, bus, chat, text, redact)
        self.follow_ups = FollowUps(db)
        steering = Steering(db, bus, chat, text, background, self.driver, held, self.follow_ups)
        cards = OpenCards(db, chat, text, redact, background)
        self.approvals = Approvals(db, bus, chat, text, background, cards)
        replies = CardReplies(db, chat, text, redact, recorder, held, cards)
        self.cancelling = Cancelling(background, sessions, self.driver, jobs, held)
        self.router = Router(
            *(db, bus, chat, text, redact, agents, commands, retries, self.driver),
            *(steering, replies, self.follow_ups),
        )
        self.supervisor = Supervisor(
            db, bus, redact, live, agents, background, backends, transcripts, sessions, worker, held
        )

        held.install(commands)
        steering.install(commands)
        self.cancelling.install(commands)
        cards.install(bus)
        self.approvals.install(commands)
        Questions(db, chat, text, journal, cards).install(commands, bus)
        replies.install(commands, bus)
        Recovery(chat, text, retries, sessions).install(commands, bus, jobs)
        bus.subscribe(TurnFinished, self.retention.prune_journal)
        background.add_loop(self.retention.run)
        background.add_loop(partial(transcripts.follow, agents))

        # What two or more features share.
        bus.subscribe(TurnBegan, follow_hops)
        self.secrets = secrets = Secrets(home, live, redact, backends, dict(withheld or {}))
        secrets.install(bus)
        self.model = BackgroundModel(db, bus, redact, live, backends, secrets)
        self.guards = GuardsInForce(db, live)
        records = TurnRecords(db, clock)
        records.install(bus)
        self.overview = Overview(chat, text, redact, self.messages, records)
        self.overview.install(self.cancelling)
        changes = ChangeRecords(db)
        stores = Stores(home, changes, backends.env, clock)
        problems = SnapshotProblems(db, chat, text, redact, background, home.root, user_home, clock)
        self.changes = ChangeTracker(
            db, bus, text, redact, journal, background, changes, stores, problems, clock
        )
        self.changes.install(specs, agents, cards)
        self.task_board = TaskBoard(db, redact, agents)
        self.meter = Meter(UsageStore(db), live, clock)
        self.daily_limit = DailyLimit(db, chat, text, live, agents, self.meter)
        self.reloader = Reloader(home, db, chat, redact, live, self.supervisor.apply)
        self.reloader.install(self.server, self.health, background)
        proposals = Proposals(db)
        self.skill_proposals = SkillProposals(
            home, db, chat, text, redact, agents, proposals, self.skills
        )
        budget, hooks = partial(budget_of, agents), self.skill_proposals.hooks()
        self.knowledge = Knowledge(
            db, redact, proposals, budget=budget, publish=bus.publish, skills=hooks
        )
        commands.limits = partial(limit_changes, self.knowledge.rules)
        self.guard_offers = GuardOffers(chat, text, journal, self.knowledge.rules)
        self.guard_offers.install(commands)

    def connect(self, channel: Channel) -> None:
        delivery = Delivery(channel, self.db, self.messages, self.text)
        self.channels.append(channel)
        self.chat.connect(delivery)
        self.health.add_check(delivery.issues)
        self.background.add_loop(delivery.run)
