import asyncio
import os
import subprocess
import uuid

import psutil
import pytest

from adapters.transport import processes


async def test_a_process_that_is_started_by_a_dying_one_is_ended_too():
    mark = uuid.uuid4().hex
    script = "trap 'sleep 300 & exit' TERM; echo ready; read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", script], env=os.environ | {"MARK": mark}, **pipes) as bash:
        await asyncio.to_thread(bash.stdout.readline)
        await processes.end_marked("MARK", mark)
        assert processes.marked("MARK", mark) == []


@pytest.mark.parametrize("macos", [dict, SystemError], ids=["empty", "raising"])
async def test_a_family_is_found_where_environments_cannot_be_read(monkeypatch, macos):
    def environ(process):
        if macos is SystemError:
            raise SystemError
        return {}

    monkeypatch.setattr(psutil.Process, "environ", environ)
    # An orphan in the shell's group, and a child in a group of its own.
    script = "(sleep 300 & echo $!); set -m; sleep 300 & echo $!; read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(["cat"], **pipes) as bystander,
        subprocess.Popen(["bash", "-c", script], start_new_session=True, **pipes) as bash,
    ):
        sleepers = [psutil.Process(int(bash.stdout.readline())) for _ in range(2)]
        family = processes.Family("MARK", "unseen")
        family.adopt(bash.pid)
        await family.record()
        bash.kill()
        bash.wait()
        await family.end()
        assert not any(map(processes.is_alive, sleepers))
        assert bystander.poll() is None
