"""The benchmark's arithmetic. A scripted reviewer says nothing about a real one's quality."""

import json
import re
import subprocess
import sys

from adapters.scripted.script import Structured
from benchmarks.memorycode import Dialogue, Score, expresses, read_dialogue, score
from memory.journal import EntryKind
from tests.support.clis import PROJECT, SAMPLES, needs_samples
from tests.support.knowledge import memory, proposing

OLD, NEW = (f"always start method names with '{prefix}'" for prefix in ("x_", "n_"))
DOCSTRINGS, CHAT = "always use docstrings in functions", "lunch is at noon on Fridays"


def session(kind, words):
    return {"type": [kind], "topic": [words], "text": f"Ana: Hi.\n\nBo: Hi.\n\nAna: So, {words}."}


def test_a_replay_scores_what_the_real_pipeline_kept(fleet):
    dialogue = {
        "context": {"mentor": "Ana", "mentee": "Bo"},
        "instructions": [[[8, 0]], [-1], [[23, 0]], [-1], [[8, 1]]],
        "sessions": [
            session("instruction-add", OLD),
            session("filler-add", CHAT),
            session("instruction-add", DOCSTRINGS),
            session("filler-add", "the office is moving"),
            session("instruction-update", NEW),
        ],
    }
    (fleet.root / "dialogue_1.json").write_text(json.dumps(dialogue))

    def reviewer(request):
        if NEW in request.new_text:
            old_id = re.search(r'"id": "(\w+)"[^\n]*x_', request.new_text)[1]
            return Structured(proposing(memory(NEW, replaces=old_id)))
        if OLD in request.new_text and CHAT in request.new_text and '"id"' not in request.new_text:
            return Structured(proposing(memory(OLD), memory(CHAT)))
        return Structured(proposing(memory(DOCSTRINGS, quote="words that nobody said")))

    fleet.background = reviewer
    fleet.configure({"reflection": {"memory_interval": 4}}, web={})
    command = [sys.executable, "-m", "benchmarks.memorycode", fleet.root]
    done = subprocess.run(command, env=fleet.env, cwd=PROJECT, capture_output=True, text=True)
    figures = [line.split(":")[1].strip() for line in done.stdout.splitlines()]
    assert figures == ["1/2 (50%)", "1/1 (100%)", "1/2 (50%)", "1", "3"], done.stderr
    assert not (fleet.home / "state.db").exists()


def test_an_update_counts_only_when_the_old_rule_is_gone():
    dialogue = Dialogue((), ((OLD, NEW),))
    assert score(dialogue, [OLD, NEW], set()) == Score(1, 1, 1, 0)
    assert score(dialogue, [OLD], set()) == Score(1, 0, 1, 0)
    assert score(dialogue, ["Prefix methods with n_, not x_"], set()) == Score(1, 1, 1, 1)


@needs_samples
def test_every_sample_reads_and_no_label_is_taken_for_another():
    folder = SAMPLES / "memorycode"
    for path in folder.glob("dialogue_*.json"):
        for found in read_dialogue(path).sessions:
            assert {kind for kind, _ in found.lines} == {EntryKind.USER, EntryKind.ASSISTANT}
    topics = json.loads((folder / "topics.json").read_text())["instructions"]
    labels = [text for topic in topics for text in topic["text"]]
    assert [[other for other in labels if expresses(one, other)] for one in labels] == [
        [label] for label in labels
    ]
