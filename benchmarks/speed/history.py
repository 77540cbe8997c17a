"""A month in the life of a large fleet, written straight into a home that is not running."""

import random
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from adapters.events import Category
from adapters.redaction.redactor import Redactor
from agend.fleet.retention import JOURNAL_ENTRIES_KEPT
from agend.home import Home
from agend.messaging.address import Address, AgentThread
from agend.messaging.messages import Message, Priority
from agend.messaging.store import MessageStore
from agend.services.overview.records import ENDING, Said
from agend.services.schedules.store import Schedule, ScheduleStore
from agend.services.task_board import TaskStatus
from agend.services.usage.meter import DAYS_KEPT
from agend.services.usage.store import WORK, Totals, UsageRow, UsageStore
from agend.stored import Store
from memory.db import Database
from memory.journal import EntryKind, Journal
from memory.provenance import Evidence
from memory.rules.store import Rule, RuleAction, RuleStatus, RuleStore
from memory.scopes import EVERYONE, Scope, ScopeKey
from reflection.cadence import ReviewKind

MESSAGES, RULES, SCHEDULES, TASKS = 10_000, 500, 50, 200
CALLS_IN_A_TURN = 4
OUTPUT = "".join(f"tests/test_orders.py::test_refund[{n}] PASSED\n" for n in range(30))
ANSWER = """\
## Refunds, part {number}

The total was rounded **twice**, in `orders/totals.py` and again in the serializer. I kept the
first, as [the ledger's notes](https://example.com/ledger/{number}) ask.

1. `Order.total` now returns integer cents.
2. The serializer formats it, and does no arithmetic.
3. A test covers a refund of *part* of an order.

```python
def total(self) -> int:
    return sum(line.cents * line.count for line in self.lines) - self.refunded({number})
```

| Suite | Before | After |
|---|---|---|
| Unit | 2 failed | {number} passed |
| Browser | 31 passed | 31 passed |

Invoices that were already sent are unchanged.
"""


def write(root: Path, agents: list[str]) -> None:
    """The first agent has a full journal, and a turn in it for each of its answers."""
    with closing(Database(Home(root).database)) as db, db.transaction():
        _conversations(db, agents)
        _rules(db, agents)
        _usage(db, agents)
        _plans(db, agents)


def _conversations(db: Database, agents: list[str]) -> None:
    messages, journal, (first, *others) = MessageStore(db), Journal(db, Redactor()), agents
    turns = JOURNAL_ENTRIES_KEPT // (2 + 2 * CALLS_IN_A_TURN)
    for number in range(MESSAGES):
        is_first = number % (MESSAGES // turns) == 0
        agent, answer = (
            first if is_first else others[number % len(others)],
            ANSWER.format(number=number),
        )
        journal.append(agent, EntryKind.USER, f"Refund {number} is a cent short. Find out why.")
        for call in range(CALLS_IN_A_TURN if is_first else 0):
            call_id, command = f"{number}/{call}", "Bash: pytest tests/test_orders.py -v"
            journal.append(
                agent, EntryKind.TOOL_CALL, command, call_id=call_id, category=Category.TEST
            )
            journal.append(agent, EntryKind.TOOL_RESULT, OUTPUT, call_id=call_id)
        journal.append(agent, EntryKind.ASSISTANT, answer)
        message = Message(Address(AgentThread(agent)), answer, Priority.ANSWER, markdown=True)
        messages.add(message, (), unseen=False)
    for agent in agents:
        for kind in ReviewKind:  # or the fleet would start with a review of every agent
            journal.set_bookmark(agent, kind.reader, journal.last_id(agent))
        Store(db, agent).set(ENDING, Said(time.time(), "Invoices already sent are unchanged."))


def _rules(db: Database, agents: list[str]) -> None:
    rules = RuleStore(db)
    for number in range(RULES):
        agent, text = agents[number % len(agents)], f"Run suite {number} before every commit."
        rule = Rule(
            ScopeKey(Scope.AGENT, agent) if number % 20 else EVERYONE,
            text,
            stated=True,
            evidence=Evidence(quote=f"From now on: {text}", agent=agent, at=time.time()),
            status=RuleStatus.ACTIVE,
            id=f"{number:06x}",
        )
        with rules.change(RuleAction.SAVED):
            rules.put(rule)


def _usage(db: Database, agents: list[str]) -> None:
    """Every agent works, and is reviewed, on every day."""
    store, dice = UsageStore(db), random.Random(1)
    for day in (date.today() - timedelta(days=back) for back in range(DAYS_KEPT)):
        for agent in agents:
            read = dice.randrange(10_000, 2_000_000)
            work = Totals(9, 0, read, read // 50, cost_usd=read / 1e6)
            store.add(day, day, UsageRow(agent, "claude-code", WORK, work))
            review = Totals(0, 0, 9_000, 300, cost_usd=0.01)
            store.add(day, day, UsageRow(agent, "claude-code", "review", review))


def _plans(db: Database, agents: list[str]) -> None:
    later, statuses = time.time() + 86_400, list(TaskStatus)
    for agent in agents[:SCHEDULES]:
        ScheduleStore(db).save(Schedule(agent, "UTC", "Run the tests", cron="0 9 1 1 *", due=later))
    for number in range(TASKS):
        agent = agents[number % len(agents)]
        task = {
            "title": f"Move report {number} to the new ledger",
            "description": ANSWER.format(number=number),
        }
        task |= {"created_by": agent, "assignee": agent, "status": statuses[number % len(statuses)]}
        db.put(
            "board",
            task | {"priority": "normal", "depends_on": "[]", "result": "", "changed_at": 0},
        )
