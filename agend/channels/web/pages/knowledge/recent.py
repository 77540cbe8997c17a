"""An open page is viewed again and again, so what is slow to find is reused."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from agend.locales import Translator

T = TypeVar("T")


@dataclass(eq=False, repr=False)
class Recent(Generic[T]):
    text: Translator  # for its clock, and since what is found may be in its language
    seconds: float
    _found: dict[Hashable, tuple[float, T]] = field(default_factory=dict)

    def get(self, key: Hashable, find: Callable[[], T]) -> T:
        key, now = (key, self.text.locale), self.text.clock()
        if not (key in self._found and self._is_fresh(key, now)):
            self._found = {k: one for k, one in self._found.items() if self._is_fresh(k, now)}
            self._found[key] = now, find()
        return self._found[key][1]

    def _is_fresh(self, key: Hashable, now: float) -> bool:
        return 0 <= now - self._found[key][0] < self.seconds
