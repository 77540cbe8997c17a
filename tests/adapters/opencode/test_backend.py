import shutil

import pytest

from adapters.registry import load_backend
from adapters.session import BackendError, Launch, SessionSpec
from tests.support.clis import needs_opencode

pytestmark = needs_opencode

CRASH = r"printf '\033[91mError: \033[0mFailed query: CREATE TABLE workspace\n' >&2; exit 1"


def backend_behind(script, env, work):
    real = shutil.which("opencode", path=env["PATH"])
    (wrapper := work / "wrapper").write_text(f'#!/bin/sh\n{script}\nexec {real} "$@"\n')
    wrapper.chmod(0o755)
    return load_backend("opencode", Launch(env, (str(wrapper),)))


async def test_a_start_that_loses_the_race_for_the_database_is_tried_again(env, work):
    backend = backend_behind(f"if mkdir once 2>/dev/null; then {CRASH}; fi", env, work)
    session = await backend.open(SessionSpec(work, start_timeout=90))
    await session.close()
    assert session.id and (work / "once").exists()


async def test_a_database_that_stays_broken_is_reported_without_colour_codes(env, work):
    with pytest.raises(BackendError) as raised:
        await backend_behind(CRASH, env, work).open(SessionSpec(work))
    assert raised.value.failure.detail == "Error: Failed query: CREATE TABLE workspace"
