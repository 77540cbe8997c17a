import asyncio
import os
import subprocess
import uuid

from adapters.transport import processes


async def test_a_process_that_is_started_by_a_dying_one_is_ended_too():
    mark = uuid.uuid4().hex
    script = "trap 'sleep 30 & exit' TERM; echo ready; read _"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["bash", "-c", script], env=os.environ | {"MARK": mark}, **pipes) as bash:
        await asyncio.to_thread(bash.stdout.readline)
        await processes.end_marked("MARK", mark)
        assert processes.marked("MARK", mark) == []
