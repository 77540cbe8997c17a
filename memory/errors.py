"""Why something was not done."""


class Declined(Exception):
    """Nothing has changed. `reason` and `values` select a sentence in the person's language."""

    area = "memory"  # the locale file that has the sentence

    def __init__(self, reason: str, /, **values: object) -> None:
        super().__init__(reason, values)
        self.reason = reason
        self.values = values
