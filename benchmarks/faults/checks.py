"""What must hold after a storm. Each check yields its complaints.

They read what a person can: the chat, the commands' files, `cadence.json`, the wiki and the command
line. `state.db` is opened only to see that the fleet is at rest, and to name miscounted calls.
"""

import json
import re
import sqlite3
from bisect import bisect
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise

from benchmarks.faults.model import ANSWER, FINDING, PAGE, RUNS
from benchmarks.faults.person import own_words
from benchmarks.faults.storm import AGENTS, IN_SECOND_GROUP, REVIEW_EVERY
from tests.support.telegram import GROUP, SECOND_GROUP, TOKEN

RAN = re.compile(r"RAN-(\d+)")
REQUEST = re.compile(r"“Please [A-Z]+-(\d+)")
IN_FLIGHT_SECONDS = 0.5  # a send that arrived this close to a cut may have lost its answer


def at_rest(storm):
    """Nothing waits anywhere, and no review is due."""
    fleet = storm.fleet
    waiting = "SELECT 1 FROM inbox UNION ALL SELECT 1 FROM telegram_outbox"
    counts = [fleet.cadence(agent)[0] for agent in AGENTS]
    is_empty = not (fleet.telegram.updates or _query(fleet, waiting))
    storm.person.tap()
    return is_empty and not fleet.telegram.updates and max(counts) < REVIEW_EVERY


def nothing_is_stuck(storm):
    if not at_rest(storm):
        yield f"work is left: {_query(storm.fleet, 'SELECT agent, state, work FROM inbox')}"


def every_message_is_answered(storm):
    """The person taps every Continue, Retry and Run, so a missing report leaves one unanswered."""
    for agent in AGENTS:
        for said in storm.person.unanswered(agent):
            yield f"{agent} never answered {said.kind}-{said.number}"


def nothing_runs_twice(storm):
    for number, times in runs(storm).items():
        if times > 1:
            yield f"the command of message {number} ran {times} times"
    replies = defaultdict(set)
    for message in storm.fleet.telegram.sent():
        for word, number, _, serial in ANSWER.findall(own_words(message.text)):
            if word == "Done":
                replies[number].add(serial)
    for number, serials in replies.items():
        if len(serials) > 1:
            yield f"message {number} got {len(serials)} different answers"


def only_a_doubtful_send_is_repeated(storm):
    """A topic has one send under way at most, so a kill can cut off only the last of a life."""
    topics = defaultdict(list)
    for call in storm.fleet.telegram.calls:
        if call.method == "sendMessage":
            topics[call.chat, call.params.get("message_thread_id")].append(call)
    for calls in topics.values():
        delivered = set()
        for call, following in pairwise(calls):
            was_killed = bisect(storm.starts, call.at) != bisect(storm.starts, following.at)
            was_cut = any(abs(cut - call.at) < IN_FLIGHT_SECONDS for cut in storm.cuts)
            if call.status == 200 and not (was_killed or was_cut):
                delivered.add(call.params["text"])
            if (text := following.params["text"]) in delivered and ANSWER.match(own_words(text)):
                yield f"{text!r} was sent again after Telegram had confirmed it"


def each_chat_hears_only_of_its_own(storm):
    """Answers and reports name the message that they are about."""
    chats = {
        s.number: SECOND_GROUP if s.agent in IN_SECOND_GROUP else GROUP for s in storm.person.said
    }
    for message in storm.fleet.telegram.sent():
        numbers = [*REQUEST.findall(message.text), *(f[1] for f in ANSWER.findall(message.text))]
        if any(chats[int(number)] != message.chat for number in numbers):
            yield f"the wrong chat was told: {message}"


def every_turn_is_counted_once(storm):
    """Each message is in one review's rule, or else still in its agent's counter."""
    reviewed = Counter(int(n) for _, numbers in rules(storm) for n in numbers.split())
    for number, times in reviewed.items():
        if times > 1:
            yield f"message {number} is in {times} rules"
    for agent in AGENTS:
        left = [s.number for s in storm.person.said if s.agent == agent and not reviewed[s.number]]
        if (counted := storm.fleet.cadence(agent)[0]) != len(left):
            yield f"{agent} counts {counted} turns, but no rule came of {left}"


def every_tool_call_is_counted_once(storm):
    """A call that a kill stopped before it ran may count, if the CLI had recorded it."""
    rows = _tool_calls(storm)
    counted = Counter(number for _, number in rows)
    for number in (runs(storm).keys() | counted.keys()) - unrecorded(storm):
        if counted[number] != (number in storm.model.commands):
            yield f"the command of message {number} is counted {counted[number]} times"
    for agent in AGENTS:
        calls, published = sum(row[0] == agent for row in rows), storm.fleet.cadence(agent)[1]
        if calls != published:
            yield f"cadence.json gives {agent} {published} tool calls, not {calls}"


def every_proposal_is_applied_once(storm):
    """Each review proposed a rule and a wiki entry in the same words."""
    storm.fleet.agend("reflection", "approve", "all", check=False)
    page = storm.fleet.home / "wiki" / f"{PAGE.lower()}.md"
    entries = Counter(FINDING.findall(page.read_text() if page.exists() else ""))
    proposed = Counter(rules(storm))
    for serial, _ in (entries - proposed) + (proposed - entries):
        yield f"the wiki and the rules disagree about review {serial}"


def nothing_is_left_behind(storm):
    """Stops the fleet."""
    fleet = storm.fleet
    if code := fleet.stop():
        yield f"AgEnD stopped with {code}"
    if left := fleet.children():
        yield f"processes are left: {left}"
    if (verdict := _query(fleet, "PRAGMA integrity_check")) != [("ok",)]:
        yield f"state.db is damaged: {verdict}"
    if TOKEN in fleet.output:
        yield "the token is in the log"


CHECKS = (
    nothing_is_stuck,
    every_message_is_answered,
    nothing_runs_twice,
    only_a_doubtful_send_is_repeated,
    each_chat_hears_only_of_its_own,
    every_turn_is_counted_once,
    every_tool_call_is_counted_once,
    every_proposal_is_applied_once,
    nothing_is_left_behind,
)


def runs(storm):
    files = (storm.fleet.directory(agent) / RUNS for agent in AGENTS)
    lines = (line for file in files if file.exists() for line in file.read_text().split())
    return Counter(int(line.removeprefix("RAN-")) for line in lines)


def unrecorded(storm):
    """Codex's rollout names a command only when it ends, so a kill can leave no trace of one."""
    rollouts = (storm.fleet.root / "home" / ".codex" / "sessions").rglob("*.jsonl")
    lines = (line for path in rollouts for line in path.read_text().splitlines())
    ended = {int(n) for line in lines if '"item_completed"' in line for n in RAN.findall(line)}
    on_codex = {said.number for said in storm.person.said if AGENTS[said.agent] == "codex"}
    return (runs(storm).keys() & on_codex) - ended - {number for _, number in _tool_calls(storm)}


def rules(storm):
    listed = json.loads(storm.fleet.agend("memory", "list", "--json").stdout)
    return [found for rule in listed for found in FINDING.findall(rule["text"])]


def _tool_calls(storm):
    rows = _query(storm.fleet, "SELECT agent, text FROM journal WHERE kind = 'tool_call'")
    return [(agent, int(RAN.search(text)[1])) for agent, text in rows]


def _query(fleet, sql):
    with closing(sqlite3.connect(fleet.home / "state.db")) as db:
        return db.execute(sql).fetchall()
