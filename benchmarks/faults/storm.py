"""Starts AgEnD, makes trouble, kills it, and so on; then lets it finish in peace.

The seed chooses the faults. Where each lands in the work also depends on the machine's timing.
"""

import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.faults.model import Model
from benchmarks.faults.person import Person
from tests.support.clis import AGEND
from tests.support.telegram import SECOND_GROUP

AGENTS = {"ada": "claude-code", "bob": "codex", "cy": "claude-code", "di": "codex"}
IN_SECOND_GROUP = ("cy", "di")
REVIEW_EVERY = 3  # user turns
# The shipped defaults, except that reviews and hang alerts come soon enough to meet the faults.
SETTINGS = {
    "reflection": {
        "memory_interval": REVIEW_EVERY,
        "skill_tool_interval": 10**6,  # so that cadence.json counts every call of the run
        "reviewer": "judge",
    },
    "hang_detector": {"timeout_minutes": 0.05},
    "restart_policy": {"reset_after": 0},
}
JUDGE = {"backend": "codex", "topic_id": None, "working_directory": None}
TICK_SECONDS = 0.05
MOST_REQUESTS_IN_A_LIFE = 12
LONGEST_LIFE_SECONDS = 12
EARLY_KILLS = 0.1  # the share that land while AgEnD is starting
FROZEN_SECONDS = 6  # enough for a hang alert and its Cancel
START_SECONDS = 90
CALM_SECONDS = 90


class Storm:
    def __init__(self, fleet, disk, seed):
        self.fleet, self.disk = fleet, disk
        self.model = fleet.model.script = Model(seed, fleet.is_background)
        self.person = Person(fleet, list(AGENTS), random.Random(f"person {seed}"))
        self.faults = Counter()
        self.starts = []  # when each life of AgEnD began
        self.cuts = []  # when the network was cut
        self.problems = []  # those that can only be seen as they happen
        self._dice = random.Random(seed)
        self._deck = []
        self._disk_full_until = None
        self._began_full = False
        agents = {name: {"backend": backend} for name, backend in AGENTS.items()}
        for name in IN_SECOND_GROUP:
            agents[name]["channel_id"] = "second"
        second = {"id": "second", "group_id": SECOND_GROUP}
        fleet.configure(SETTINGS, others=[second], judge=JUDGE, **agents)

    def live_and_die(self):
        dice, requests = self._dice, self.fleet.model.requests
        if self.starts and dice.random() < EARLY_KILLS:
            self._launch()
            time.sleep(dice.uniform(0.3, 1.5))
        else:
            self._start()
            # Counted in the model's requests, so that a slow machine gets as far as a fast one.
            life = dice.randint(2, MOST_REQUESTS_IN_A_LIFE)
            born, deadline = len(requests), time.monotonic() + LONGEST_LIFE_SECONDS
            for moment in sorted(dice.randint(1, life) for _ in range(2)):
                self._work_until(lambda m=moment: len(requests) >= born + m, deadline)
                time.sleep(dice.uniform(0, 0.2))
                self._make_trouble()
            self._work_until(lambda: len(requests) >= born + life, deadline)
            time.sleep(dice.uniform(0, 0.4))
        if self.fleet.process.poll() is not None and not self._was_refused():
            self.problems.append(f"AgEnD ended by itself, with {self.fleet.process.returncode}")
        self.fleet.kill()
        self.faults["AgEnD killed"] += 1
        self.person.write()

    def calm(self, is_settled):
        self.fleet.telegram.heal()
        self._free_disk()
        self._start()
        deadline = time.monotonic() + CALM_SECONDS
        while not is_settled() and time.monotonic() < deadline:
            self.person.tap()
            time.sleep(4 * TICK_SECONDS)

    def _launch(self):
        self.starts.append(time.monotonic())
        self._began_full = self._disk_full_until is not None
        with (self.fleet.root / "output.txt").open("ab") as output:
            self.fleet.process = subprocess.Popen(
                [AGEND, "start"],
                env=self.fleet.env,
                cwd=self.fleet.root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )

    def _start(self):
        fleet, strays = self.fleet, self.fleet.children()
        self._launch()
        known = len(fleet.telegram.calls)

        def is_up():
            self._free_disk_when_due()
            greeted = any(call.method == "getMe" for call in fleet.telegram.calls[known:])
            return greeted or fleet.process.poll() is not None

        fleet.wait_for(is_up, "a start", START_SECONDS)
        if self._was_refused():
            self.faults["start refused on a full disk"] += 1
            self._free_disk()
            self._start()
        elif survivors := [stray for stray in fleet.children() if stray in strays]:
            self.problems.append(f"processes outlived a restart: {survivors}")

    def _was_refused(self):
        return self._began_full and self.fleet.process.poll() == 1

    def _work_until(self, condition, deadline):
        while not condition() and time.monotonic() < deadline:
            self.person.tap()
            self.person.write()
            self._free_disk_when_due()
            time.sleep(TICK_SECONDS)

    def _make_trouble(self):
        """Dealt from a deck, so that a short run meets every kind."""
        if not self._deck:
            self._deck = [
                ("CLI killed", partial(self._signal_a_cli, signal.SIGKILL)),
                ("CLI frozen", self._freeze_a_cli),
                ("disk filled", self._fill_disk),
                ("send got 429", partial(self._spoil_a_send, 429)),
                ("send got 502", partial(self._spoil_a_send, 502)),
                ("send timed out", partial(self._spoil_a_send, "timeout")),
                ("network cut, then 409", self._spoil_polls),
            ]
            self._dice.shuffle(self._deck)
        name, trouble = self._deck.pop()
        self.faults[name] += trouble() is not False

    def _signal_a_cli(self, number):
        choice = self._dice.random()
        with suppress(psutil.Error):
            if clis := psutil.Process(self.fleet.process.pid).children():
                clis[int(choice * len(clis))].send_signal(number)
                return True
        return False

    def _freeze_a_cli(self):
        """Half of them are left for the next start to end."""
        frozen = self._signal_a_cli(signal.SIGSTOP)
        if self._dice.random() < 0.5:
            self._work_until(lambda: not frozen, time.monotonic() + FROZEN_SECONDS)
        return frozen

    def _fill_disk(self):
        self.disk.fill()
        self._disk_full_until = time.monotonic() + self._dice.uniform(0.5, 3)

    def _free_disk_when_due(self):
        if self._disk_full_until and time.monotonic() > self._disk_full_until:
            self._free_disk()

    def _free_disk(self):
        self.disk.free()
        self._disk_full_until = None

    def _spoil_a_send(self, kind):
        lands = kind != 429 and self._dice.random() < 0.5
        self.fleet.telegram.fail(kind, "sendMessage", applied=lands, seconds=1)

    def _spoil_polls(self):
        self.cuts.append(time.monotonic())
        self.fleet.telegram.fail(409, "getUpdates", times=2)
        self.fleet.telegram.cut_connections()
