"""The installed `agend` command, with the real CLIs, a scripted model and the loopback Telegram.

def test_it_answers(fleet):
    fleet.start(web={"backend": "codex"})
    fleet.on("run the tests", Shell("pytest"), "All green.")
    fleet.say("web", "run the tests")
    fleet.expect("web", "All green.")
"""

import importlib
import json
import os
import signal
import sqlite3
import subprocess
import threading
import time
from contextlib import closing, suppress

import psutil
import yaml

from adapters.scripted.script import Structured
from tests.support import knowledge
from tests.support.clis import AGEND, clean_environment
from tests.support.telegram import GENERAL_TOPIC, GROUP, OWNER, TOKEN
from tests.support.telegram_chat import Topic

PATIENCE = 90  # seconds; only a failing test waits for it
NO_ACTION = Structured({"verdict": "no_action", "memories": [], "skills": [], "wiki": []})
# All else is as shipped. Codex starts sooner than Claude Code, and the language follows the clock.
DEFAULTS = {"backend": "codex", "locale": "en"}


def running_unasked(backend):
    """An agent whose commands need no tap. OpenCode has no sandbox, so by default each one asks."""
    return {"backend": backend} | ({"permissions": "full"} if backend == "opencode" else {})


class Gate:
    """A step that holds the model's reply back until the test opens it."""

    def __init__(self, reply="OK"):
        self.reply, self.reached, self._open = reply, threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        self._open.wait(120)
        return self.reply

    def wait(self):
        assert self.reached.wait(PATIENCE), "the model was never asked"

    def open(self):
        self._open.set()


class FleetUnderTest:
    def __init__(self, root, model, telegram):
        self.root, self.model, self.telegram = root, model, telegram
        self.home = root / "agend"
        self.config_path = self.home / "fleet.yaml"
        self.env = clean_environment(root / "home") | model.configure(root / "home")
        self.env["AGEND_HOME"] = str(self.home)
        self.topics = {"general": GENERAL_TOPIC}
        self.process = None
        self.config, self._groups = {}, {}
        self.pace = {"messages_per_minute": 6000}  # at Telegram's 20, a long test mostly waits
        self._scenes = []
        self._lock = threading.Lock()
        self.home.mkdir()
        (self.home / ".env").write_text(f"AGEND_BOT_TOKEN={TOKEN}\n")
        model.script = self.play

    # The fleet

    def configure(self, defaults=None, *, channel=None, others=(), top=None, **agents):
        """Write fleet.yaml. An agent gets a topic and a repository, unless it names its own.

        `others` are further channels. Each has an `id`, and what differs from the usual first.
        """
        self._groups = {one["id"]: one.get("group_id") for one in others}
        self.telegram.other_groups |= set(self._groups.values()) - {None, GROUP}
        first, *rest = map(self._channel, [channel or {}, *others])
        self.config = (
            ({"channels": [first, *rest]} if rest else {"channel": first})
            | {
                "defaults": DEFAULTS | (defaults or {}),
                "instances": {name: self._instance(name, own) for name, own in agents.items()},
            }
            | (top or {})
        )
        self.config_path.write_text(yaml.safe_dump(self.config, allow_unicode=True))

    def start(self, defaults=None, **settings):
        """Run `agend start`; with arguments, `configure` first."""
        if defaults or settings:
            self.configure(defaults, **settings)
        with (self.root / "output.txt").open("ab") as output:
            self.process = subprocess.Popen(
                [AGEND, "start"],
                env=self.env,
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        polls = self._polls()
        self.wait_for(lambda: self._polls() > polls or self.process.poll() is not None, "a start")
        assert self.process.poll() is None, self.output

    def set_timer(self, name, seconds):
        """From the next start on. For a timer that would race real work, by its dotted name."""
        module, constant = name.rsplit(".", 1)
        assert hasattr(importlib.import_module(module), constant), name
        site = self.root / "site"
        site.mkdir(exist_ok=True)
        with (site / "sitecustomize.py").open("a") as file:
            file.write(f"import {module} as module\nmodule.{constant} = {seconds}\n")
        self.env["PYTHONPATH"] = str(site)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(PATIENCE)

    def close(self):
        """Whether it stopped without being killed."""
        stopped = True
        if self.process and self.process.poll() is None:
            try:
                self.stop()
            except subprocess.TimeoutExpired:
                self.kill()
                stopped = False
        for process in self.children():
            with suppress(psutil.Error):
                process.send_signal(signal.SIGKILL)
        return stopped

    def agend(self, *arguments, check=True, cwd=None, **options):
        """Run another `agend` command on the same home."""
        done = subprocess.run(
            [AGEND, *map(str, arguments)],
            env=self.env,
            cwd=cwd or self.root,
            capture_output=True,
            text=True,
            timeout=90,
            **options,
        )
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def agend_json(self, *arguments):
        return json.loads(self.agend(*arguments, "--json", check=False).stdout)

    def directory(self, agent):
        return self.root / "work" / agent

    def children(self, containing=""):
        """Live processes that this fleet started, however they detached."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process.environ().get("AGEND_FLEET") == str(self.home.resolve())
                if (
                    ours
                    and process.pid != os.getpid()
                    and containing in " ".join(process.cmdline())
                ):
                    found.append(process)
        return found

    def cadence(self, agent):
        path = self.home / "cadence.json"
        counts = json.loads(path.read_text())["agents"].get(agent, {}) if path.exists() else {}
        return counts.get("turns", 0), counts.get("tool_calls", 0)

    def conversation(self, agent):
        with closing(sqlite3.connect(self.home / "state.db")) as db:
            sql = "SELECT value FROM store WHERE owner = ? AND key = 'conversation'"
            return json.loads(db.execute(sql, (agent,)).fetchone()[0])

    @property
    def output(self):
        path = self.root / "output.txt"
        return path.read_text() if path.exists() else ""

    # The chat

    def say(self, agent, text="", **options):
        return self.telegram.say(text, self.topics[agent], **options)

    def expect(self, agent, text="", **options):
        __tracebackhide__ = True
        return self.telegram.expect(text, self.topics[agent], **{"timeout": PATIENCE} | options)

    def press(self, message, label, **options):
        return self.telegram.press(message, label, **options)

    def shown(self, agent):
        """The present text of each of the bot's messages in the agent's topic."""
        return [message.text for message in self.telegram.sent(self.topics[agent])]

    def chat(self, agent, text):
        """One whole turn with a plain answer. Returns the model's request."""
        answer = f"Answer {time.monotonic_ns()}"
        self.on(text, answer)
        self.say(agent, text)
        self.expect(agent, answer)
        return self.requests(text)[-1]

    def settle(self, agent):
        """Input and output each go in order, so this reply shows that all before it is done."""
        self.say(agent, f"/status {agent}")
        self.expect(agent, "📁")

    def wait_for(self, condition, what="the condition", timeout=PATIENCE):
        __tracebackhide__ = True
        return self.telegram.wait_for(condition, what, timeout)

    # The model

    def on(self, cue, *steps):
        """When `cue` is next among an agent's new text, reply with `steps`, one for each request.

        A step may be a function of the request, such as a `Gate`. The latest cue wins.
        """
        with self._lock:
            self._scenes.append({"cue": cue, "steps": list(steps), "begun": False})

    def background(self, request):
        """Answers reviews and summaries. Replace it to script them."""
        return NO_ACTION

    def check(self, request):
        """Answers a rule's check. Replace it to script that."""
        return Structured(knowledge.check())

    def is_background(self, request):
        """An agent is told its instance name. Run by hand, it has a shell or Codex's own prompt."""
        is_by_hand = {"Bash", "bash"} & set(request.tools) or "You are Codex" in request.text
        return "Your instance name is" not in request.text and not is_by_hand

    def requests(self, containing=""):
        """Agents' requests whose new text has this in it."""
        agents = (r for r in list(self.model.requests) if not self.is_background(r))
        return [request for request in agents if containing in request.new_text]

    def play(self, request):
        if self.is_background(request):
            return (self.check if knowledge.is_check(request.text) else self.background)(request)
        with self._lock:
            scenes = [scene for scene in reversed(self._scenes) if scene["steps"]]
            cued = [s for s in scenes if not s["begun"] and s["cue"] in request.new_text]
            going = [s for s in scenes if s["begun"] and s["cue"] in request.text]
            scene = next(iter(cued or (going if request.tool_results else [])), None)
            if scene is None:
                return "OK"
            scene["begun"] = True
            step = scene["steps"].pop(0)
        return step(request) if callable(step) else step

    def _channel(self, own):
        usual = {
            "type": "telegram",
            "bot_token_env": "AGEND_BOT_TOKEN",
            "telegram_api_root": self.telegram.url,
        }
        if "chat_id" not in own:
            usual |= {"group_id": GROUP, "access": {"mode": "locked", "allowed_users": [OWNER]}}
        return usual | self.pace | own

    def _instance(self, name, own):
        if "topic_id" not in own:
            topic = self.topics.setdefault(name, 100 + len(self.topics))
            own = {"topic_id": topic} | own
            if topic != GENERAL_TOPIC:
                chat = self._groups.get(own.get("channel_id"))
                self.telegram.topics.setdefault(topic, Topic(name, chat=chat))
        if "working_directory" not in own:
            directory = self.directory(name)
            if not directory.exists():
                subprocess.run(["git", "init", "-q", directory], env=self.env, check=True)
            own = {"working_directory": str(directory)} | own
        return own

    def _polls(self):
        return sum(call.method == "getUpdates" for call in self.telegram.calls)
