"""From `defaults` and `instances` to agents: merging, prompt files, reviewers and topics."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from adapters.registry import BACKENDS, DEFAULT_BACKEND, enforces_guards
from adapters.session import Permissions
from agend.config.backends import backend_of, names_a_profile, warn_of_unused_options, why_skipped
from agend.config.channels import Channels
from agend.config.checks import mapping_at, suggestion, validated, warn_of_unused_keys
from agend.config.document import ConfigError, Data, Document, Key, has_key, read_text
from agend.config.layout import EARLIER_DEFAULTS, InstanceEntry
from agend.config.models import FIRST_CHANNEL, GENERAL_TOPIC, Endpoint, Instance
from agend.config.values import name_problem
from agend.home import Home
from memory.guards.guard import Guard

FILE_PREFIX = "file:"


def merged(base: Data, overlay: Data) -> Data:
    """Mappings combine at every depth; lists, scalars and nulls replace."""
    result = base | overlay
    for key in base.keys() & overlay.keys():
        if isinstance(base[key], dict) and isinstance(overlay[key], dict):
            result[key] = merged(base[key], overlay[key])
    return result


def absolute(path: Path, base: Path) -> Path:
    return Path(os.path.normpath(base / path))


@dataclass(slots=True)
class Roster:
    """Resolves every instance of one file."""

    document: Document
    home: Home
    channels: Channels
    defaults: Data
    guards: tuple[Guard, ...]  # those of `defaults`, which no instance can replace
    agents: dict[str, Instance] = field(default_factory=dict)
    reviewers: dict[str, Instance] = field(default_factory=dict)
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    unusable: dict[str, str] = field(default_factory=dict)
    written: dict[str, Data] = field(default_factory=dict)

    def resolve(self) -> None:
        section = mapping_at(self.document, ("instances",), self.document.data.get("instances"))
        for name, data in section.items():
            if problem := name_problem(name):
                raise self.document.error(("instances", name), f"{problem}. Rename it.")
            self.written[name] = mapping_at(self.document, ("instances", name), data)
        reviewers = {self._reviewer_of(own) for own in ({}, *self.written.values())}
        for name, own in self.written.items():
            if _is_endpoint(own, is_reviewer=name in reviewers):
                self._add_endpoint(name, own, is_used=name in reviewers)
            elif name in reviewers:
                self._add_reviewer(name, own)
            elif self._is_on_served_channel(name, own) and self._is_supported(name, own):
                self.agents[name] = self._instance(name, own)
        self._check_topics()
        if self._needs_general():
            self._add_general()
        self._warn_of_unenforced_guards()
        self._warn_of_unused_options()
        self._warn_of_reviews_on_the_usual_login()

    def changed_defaults(self) -> tuple[str, ...]:
        settings = [self._settings(self.written.get(name, {})) for name in self.agents]
        return tuple(key for key in EARLIER_DEFAULTS if any(key not in one for one in settings))

    def _settings(self, own: Data) -> Data:
        return merged(_fold_permissions(self.defaults), _fold_permissions(own))

    def _source(self, name: str, *key: str | int) -> Key:
        """Where the instance got this key from."""
        inherited = has_key(self.defaults, key) and not has_key(self.written.get(name), key)
        return ("defaults", *key) if inherited else ("instances", name, *key)

    def _reviewer_of(self, own: Data) -> str:
        reflection = self._settings(own).get("reflection")
        named = reflection.get("reviewer") if isinstance(reflection, dict) else None
        return str(named or Instance.model_fields["reflection"].default.reviewer)

    def _add_reviewer(self, name: str, own: Data) -> None:
        if self._is_supported(name, own):
            self.reviewers[name] = self._instance(name, own)
        if own.get("topic_id") or own.get("general_topic"):
            self.document.warn(
                ("instances", name), "is a reviewer, so it does not answer in its topic."
            )

    def _add_endpoint(self, name: str, own: Data, *, is_used: bool) -> None:
        key = ("instances", name)
        self.endpoints[name] = validated(Endpoint, own, self.document, key)
        warn_of_unused_keys(Endpoint, own, self.document, key)
        if not is_used:
            self.document.warn(key, f"reviews nothing until `reflection.reviewer` is `{name}`.")

    def _is_on_served_channel(self, name: str, own: Data) -> bool:
        ids = self.channels.ids
        if not ids:
            return True
        channel = str(self._settings(own).get("channel_id") or ids[0])
        if channel not in ids:
            problem = f"names no channel. Use one of: {', '.join(ids)}."
            raise self.document.error(self._source(name, "channel_id"), problem)
        is_served = self.channels.find(channel) is not None
        if not is_served:
            problem = f"is skipped: its channel, `{channel}`, is not served."
            self.document.warn(("instances", name), problem)
        return is_served

    def _is_supported(self, name: str, own: Data) -> bool:
        if found := why_skipped(self._settings(own)):
            self._note_unusable(name, *found, outcome="is skipped")
        return not found

    def _note_unusable(self, name: str, key: Key, why: str, outcome: str) -> None:
        key = self._source(name, *key)
        self.document.warn(key, f"`{name}` {outcome}: {why}")
        self.unusable[name] = str(self.document.error(key, f"`{name}` could not run: {why}"))

    def _instance(self, name: str, own: Data) -> Instance:
        key = ("instances", name)
        entry = validated(InstanceEntry, self._settings(own), self.document, key)
        warn_of_unused_keys(InstanceEntry, own, self.document, key)
        self._warn_of_surprises(name, own, entry)
        beside = self.document.path.parent
        directory = absolute(entry.working_directory or self.home.workspace(name), beside)
        summary = entry.context.summary_path
        resolved = {
            "name": name,
            "working_directory": directory,
            "channel_id": self.channels.find(entry.channel_id or "") or FIRST_CHANNEL,
            "worktree_source": entry.worktree_source and absolute(entry.worktree_source, beside),
            "wiki_path": entry.wiki_path and absolute(entry.wiki_path, directory),
            "context": entry.context.model_copy(
                update={"summary_path": summary and absolute(summary, directory)}
            ),
            "general_topic": entry.general_topic or entry.topic_id == GENERAL_TOPIC,
            "topic_id": entry.topic_id or (GENERAL_TOPIC if entry.general_topic else None),
            "system_prompt": self._system_prompt(name, entry.system_prompt, directory),
            "workflow": self._workflow(name, entry.workflow, directory),
        }
        return Instance.model_validate(dict(entry) | resolved)

    def _warn_of_surprises(self, name: str, own: Data, entry: InstanceEntry) -> None:
        usual_backend = self.defaults.get("backend") or DEFAULT_BACKEND
        if entry.model and "model" not in own and entry.backend != usual_backend:
            self.document.warn(
                ("instances", name),
                f"runs on {entry.backend} but inherits `model` from `defaults`. "
                "If that is wrong, give it its own, or `model: null`.",
            )
        reviewer = entry.reflection.reviewer
        if "reviewer" in entry.reflection.model_fields_set and reviewer not in self.written:
            key = self._source(name, "reflection", "reviewer")
            if key[0] == "defaults" and "reflection" in self.document.data:
                key = key[1:]
            hint = suggestion(reviewer, self.written)
            self.document.warn(key, f"names no instance, so agents review their own work.{hint}")

    def _warn_of_unused_options(self) -> None:
        layers: dict[Key, Data] = {("defaults",): self.defaults}
        used = {backend_of(layer) for layer in (self.defaults, *self.written.values())}
        for name in (*self.agents, *self.reviewers):
            layers["instances", name] = self.written.get(name, {})
        for key, layer in layers.items():
            warn_of_unused_options(self.document, key, layer, used)

    def _warn_of_reviews_on_the_usual_login(self) -> None:
        for name, agent in self.agents.items():
            reviewer = self.reviewers.get(agent.reflection.reviewer)
            if not (reviewer and agent.options_for(agent.backend).credential_profile):
                continue
            if not any(
                one.options_for(reviewer.backend).credential_profile for one in (agent, reviewer)
            ):
                problem = (
                    f"has a credential profile, but `{reviewer.name}` reviews and summarises its "
                    f"work on the usual login of {reviewer.backend}. Name a profile for that too."
                )
                self.document.warn(("instances", name), problem)

    def _warn_of_unenforced_guards(self) -> None:
        for name, agent in self.agents.items():
            guards = (*self.guards, *agent.guards)
            if not enforces_guards(agent.backend) and any(not one.finish for one in guards):
                problem = (
                    f"has guards, but {BACKENDS[agent.backend].title} cannot enforce them. "
                    "A call that breaks one may run, and is then reported."
                )
                self.document.warn(("instances", name), problem)

    def _system_prompt(self, name: str, text: str, directory: Path) -> str:
        pieces = [piece.strip() for piece in text.split(",")]
        if not any(piece.startswith(FILE_PREFIX) for piece in pieces):
            return text.strip()
        key = self._source(name, "systemPrompt")
        return "\n\n".join(filter(None, (self._expand(key, one, directory) for one in pieces)))

    def _workflow(self, name: str, value: bool | str, directory: Path) -> str | None:
        if isinstance(value, bool):
            return None if value else ""
        if value == "builtin":
            return None
        return self._expand(self._source(name, "workflow"), value.strip(), directory)

    def _expand(self, key: Key, text: str, directory: Path) -> str:
        if not text.startswith(FILE_PREFIX):
            return text
        name = os.path.expanduser(text.removeprefix(FILE_PREFIX).strip())  # noqa: PTH111
        places = dict.fromkeys(
            base / name for base in (directory, self.home.root, self.document.path.parent)
        )
        try:
            for path in filter(Path.is_file, places):
                return read_text(path).strip()
            problem = f"there is no file {' or '.join(map(str, places))}."
        except (ConfigError, OSError) as error:
            problem = str(error)
        self.document.warn(key, f"a prompt is left out: {problem}")
        return ""

    def _check_topics(self) -> None:
        owners: dict[tuple[str, int | None], str] = {}
        generals: dict[str, str] = {}
        for name, agent in self.agents.items():
            topic, general = (agent.channel_id, agent.topic_id), generals.get(agent.channel_id)
            claim = "topic_id" if "topic_id" in self.written[name] else "general_topic"
            if agent.general_topic and general:
                problem = f"{self._cite(general)} is already the General agent. Keep one."
                raise self.document.error(self._source(name, claim), problem)
            if topic in owners:
                problem = (
                    f"topic {agent.topic_id} already belongs to "
                    f"{self._cite(owners[topic])}. Remove this line to get a new topic."
                )
                raise self.document.error(self._source(name, "topic_id"), problem)
            if agent.general_topic:
                generals[agent.channel_id] = name
            if agent.topic_id:
                owners[topic] = name

    def _cite(self, name: str) -> str:
        return f"`{name}` (line {self.document.line(self._source(name, 'topic_id'))})"

    def _needs_general(self) -> bool:
        """Only the first channel gets a dispatcher unasked, and only if it is a group."""
        first = self.channels.served.get(FIRST_CHANNEL)
        own = (one for one in self.agents.values() if one.channel_id == FIRST_CHANNEL)
        return bool(first and not first.chat_id) and not any(one.general_topic for one in own)

    def _name_general(self, channel: str) -> str:
        """One that has a folder has worked, and keeps its name when channels come and go."""
        names = ["general", f"general-{channel}"]
        usual, other = names if len(self.channels.ids) == 1 else reversed(names)
        has_worked = {name for name in names if (self.home.root / name).is_dir()}
        return other if has_worked == {other} and other not in self.written else usual

    def _add_general(self) -> None:
        channel = self.channels.served[FIRST_CHANNEL].id
        name = self._name_general(channel)
        place = {"general_topic": True, "topic_id": GENERAL_TOPIC}
        named = self.agents.get(name)
        if named and (named.topic_id, named.channel_id) == (None, FIRST_CHANNEL):
            self.agents[name] = named.model_copy(update=place)
            return
        while name in self.agents or name in self.reviewers or name in self.endpoints:
            name += "-topic"
        own: Data = {**place, "channel_id": channel, "working_directory": self.home.root / name}
        if (found := why_skipped(self.defaults)) and not names_a_profile(self.defaults):
            self._note_unusable(name, *found, outcome=f"runs on {DEFAULT_BACKEND}")
            own |= {"backend": DEFAULT_BACKEND, "model": None}
        if self._is_supported(name, own):
            self.agents = {name: self._instance(name, own), **self.agents}


def _is_endpoint(own: Data, *, is_reviewer: bool) -> bool:
    """An agent with a stray `base_url` stays an agent, and gets a warning."""
    if is_reviewer:  # if its `base_url` were misspelt, the work would go to a CLI's provider
        return bool(own.get("base_url") or (own.get("api_key_env") and "backend" not in own))
    return bool(own.get("base_url")) and own.keys() <= Endpoint.model_fields.keys()


def _fold_permissions(layer: Data) -> Data:
    """Done before merging, so that an instance's either spelling beats that of `defaults`."""
    if "skipPermissions" not in layer or "permissions" in layer:
        return layer
    skip = layer["skipPermissions"]
    if skip is None:
        return layer | {"permissions": None}
    is_true = str(skip).lower() in ("true", "yes", "on", "1")  # anything odd errs on asking
    return layer | {"permissions": Permissions.FULL if is_true else Permissions.ASK}
