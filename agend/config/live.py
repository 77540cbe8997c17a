"""The configuration in force, for whatever outlives a reload."""

import time
from collections.abc import Callable

from agend.config.models import Config
from agend.locales import Translator


class LiveConfig:
    def __init__(self, config: Config, clock: Callable[[], float] = time.time) -> None:
        self.text = Translator(clock=clock)  # follows the current locale and zone
        self.replace(config)

    def replace(self, config: Config) -> None:
        self.current = config
        self.text.locale, self.text.zone = config.defaults.locale, config.defaults.zone
