"""The configuration in force, for whatever outlives a reload."""

from agend.config.models import Config
from agend.locales import Translator


class LiveConfig:
    def __init__(self, config: Config) -> None:
        self.current = config
        self.text = Translator(config.defaults.locale)  # speaks the current locale

    def replace(self, config: Config) -> None:
        self.current = config
        self.text.locale = config.defaults.locale
