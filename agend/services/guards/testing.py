"""Whether an agent's tests have passed since its last edit."""

from agend.stored import Key, Store

TESTS_PASSED = Key[bool]("guards.tests_passed", False)


def tests_passed(store: Store) -> bool:
    return store.get(TESTS_PASSED)
