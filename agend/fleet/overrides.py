"""An agent's settings: fleet.yaml, with what was changed from chat.

A model, an effort or a profile means something only to one backend, so each has its own. A later
edit of the same key in the file wins again.
"""

from collections.abc import Mapping
from typing import Literal

from agend.config import Instance
from agend.fleet.conversation import CONVERSATION
from agend.stored import Key, Store

Setting = Literal["model", "effort"]
SETTINGS: tuple[Setting, ...] = ("model", "effort")
_PROFILE = "credential_profile"

# By "backend" or "BACKEND.SETTING": the value, and the file's value that it replaced.
_OVERRIDES = Key[Mapping[str, tuple[str | None, str | None]]]("overrides", {})


class Overrides:
    def __init__(self, store: Store, configured: Instance) -> None:
        self._store = store
        self._upgrade(configured)

    def applied(self, configured: Instance, backend: str | None = None) -> Instance:
        """With `backend`, as they would be after a move there."""
        stored = self._store.get(_OVERRIDES)
        if not (stored or backend):
            return configured

        def value(key: str, written: str | None, otherwise: str | None) -> str | None:
            return stored[key][0] if key in stored and stored[key][1] == written else otherwise

        if not backend:
            chosen = value("backend", configured.backend, None)
            # fleet.yaml may have lost the ACP program that was chosen.
            backend = chosen if chosen and chosen in configured.backends else configured.backend
        changes: dict[str, str | None] = {"backend": backend}
        for setting in SETTINGS:
            written = getattr(configured, setting)
            otherwise = written if backend == configured.backend else None
            changes[setting] = value(f"{backend}.{setting}", written, otherwise)
        settings = configured.model_copy(update=changes)
        for key, (profile, replaced) in stored.items():
            if key.endswith(f".{_PROFILE}") and replaced == _written(configured, key):
                settings = settings.with_profile(key.rpartition(".")[0], profile or "")
        return settings

    def set_backend(self, configured: Instance, backend: str) -> None:
        self._set("backend", backend, configured.backend)

    def set(self, configured: Instance, backend: str, setting: Setting, value: str | None) -> None:
        self._set(f"{backend}.{setting}", value, getattr(configured, setting))

    def set_profile(self, configured: Instance, backend: str, profile: str) -> None:
        key = f"{backend}.{_PROFILE}"
        self._set(key, profile, _written(configured, key))

    def forget_replaced(self, configured: Instance) -> None:
        """Or a choice would come back to life when the file returns to its earlier value."""
        stored = self._store.get(_OVERRIDES)
        kept = {
            key: (value, replaced)
            for key, (value, replaced) in stored.items()
            if replaced == _written(configured, key)
        }
        if kept != stored:
            self._store.set(_OVERRIDES, kept)

    def _set(self, key: str, value: str | None, replaced: str | None) -> None:
        self._store.set(_OVERRIDES, {**self._store.get(_OVERRIDES), key: (value, replaced)})

    def _upgrade(self, configured: Instance) -> None:
        """Release 0.1.0 named no backend. The choice was for the one that the agent last ran."""
        stored = self._store.get(_OVERRIDES)
        if stored.keys() & SETTINGS:
            chosen = self.applied(configured).backend
            backend = chosen if "backend" in stored else self._store.get(CONVERSATION).backend
            renamed: dict[str, str] = {
                setting: f"{backend or chosen}.{setting}" for setting in SETTINGS
            }
            self._store.set(_OVERRIDES, {renamed.get(key, key): stored[key] for key in stored})


def _written(configured: Instance, key: str) -> str | None:
    backend, _, setting = key.rpartition(".")
    holder = configured.options_for(backend) if setting == _PROFILE else configured
    written: str | None = getattr(holder, setting)
    return written
