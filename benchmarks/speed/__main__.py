import sys
import time

from benchmarks.speed import console, rush, scale, size, snapshots, stall, tool_calls, turns
from benchmarks.stage import report

PARTS = {
    part.__name__: part
    for part in (
        turns.warm,
        tool_calls.tool_call,
        snapshots.snapshot,
        size.request_size,
        stall.longest_stall,
        turns.paced,
        turns.writes,
        turns.waking,
        turns.downtime,
        rush.rush_hour,
        rush.all_at_once,
        rush.several_groups,
        console.console_pages,
        console.console_events,
        scale.sleeping_fleet,
        scale.huge_transcript,
        scale.long_life,
    )
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"No such part: {', '.join(unknown)}. The parts are: {', '.join(PARTS)}")
report("Measure", "Result")
report("---", "---")
for name in sys.argv[1:] or PARTS:
    start = time.monotonic()
    PARTS[name]()
    print(f"{name} took {time.monotonic() - start:.0f} s", file=sys.stderr)
