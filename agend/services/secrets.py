"""AgEnD's own secrets while it runs, when fleet.yaml and .env may gain new ones."""

import os
from dataclasses import dataclass

from adapters.redaction.redactor import Redactor
from agend.config import environment
from agend.config.live import LiveConfig
from agend.fleet.backends import Backends
from agend.fleet.bus import Bus
from agend.fleet.events import AgentsChanged
from agend.home import Home


@dataclass(eq=False, repr=False)
class Secrets:
    home: Home
    config: LiveConfig
    redact: Redactor
    backends: Backends
    withheld: dict[str, str]  # the variables that were taken out of the CLIs' environment

    def install(self, bus: Bus) -> None:
        bus.subscribe(AgentsChanged, self._withhold)

    def variables(self) -> dict[str, str]:
        """Those of `.env`, as it is now. Raises `ConfigError`."""
        return environment(self.home, self.config.current.path)

    def get(self, name: str) -> str:
        """Empty if it is not set. Raises `ConfigError`."""
        value = (self.withheld | self.variables()).get(name, "")
        self.redact.add([value])
        return value

    def _withhold(self, _: AgentsChanged) -> None:
        """A variable that fleet.yaml has just made a secret reaches no CLI that starts later."""
        env = self.backends.env
        values = {env[name] for name in self.config.current.secret_names if env.get(name)}
        self.redact.add(values)
        for name in [name for name, value in env.items() if value in values]:
            self.withheld[name] = env.pop(name)
            os.environ.pop(name, None)
