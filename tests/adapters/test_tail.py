import json
import os
import tempfile
import tracemalloc
from itertools import groupby, pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adapters import tail
from adapters.claude.transcript import ClaudeReader
from adapters.codex.transcript import CodexReader
from adapters.events import ToolStarted, UserMessage
from adapters.kiro.transcript import KiroReader
from adapters.tail import Position, Tailer, end_of
from tests.support.transcripts import TRANSCRIPTS, drain, lines, prompt_line


@pytest.fixture
def path(tmp_path):
    return tmp_path / "transcript.jsonl"


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def prompts(tailer):
    return [event.text for event in drain(tailer) if isinstance(event, UserMessage)]


def test_a_file_is_read_once_it_exists_and_as_it_grows(path):
    tailer = Tailer(path)
    assert (tailer.read(), end_of(path)) == ([], Position())
    for text in ("one", "two"):
        append(path, prompt_line(text))
        assert prompts(tailer) == [text]
    assert tailer.position == end_of(path)


def test_a_half_written_line_waits_for_its_end(path):
    long = prompt_line("二" * 50_000)
    append(path, prompt_line("one") + long[:-9])
    tailer, late = Tailer(path), Tailer(path, end_of(path))
    assert prompts(tailer) == ["one"]
    append(path, long[-9:])
    assert prompts(tailer) == prompts(late) == ["二" * 50_000]


def test_a_half_written_line_that_is_taken_back_is_forgotten(path):
    append(path, prompt_line("one") + prompt_line("x" * 900)[:-9])
    tailer = Tailer(path)
    drain(tailer)
    os.truncate(path, tailer.position.offset)
    append(path, prompt_line("two") + prompt_line("y" * 900))
    assert prompts(tailer) == ["two", "y" * 900]


@pytest.mark.parametrize("texts", [["a"], ["new", "two"], ["new", "two", "three"]])
def test_a_rewritten_file_is_read_from_its_start(path, texts):
    append(path, prompt_line("one") + prompt_line("two"))
    running = Tailer(path)
    drain(running)
    restarted = Tailer(path, running.position)
    path.with_suffix(".new").write_bytes(b"".join(map(prompt_line, texts)))
    path.with_suffix(".new").replace(path)
    assert prompts(running) == prompts(restarted) == texts


def test_a_file_replaced_by_a_longer_copy_is_not_read_twice(path):
    append(path, prompt_line("one"))
    position = end_of(path)
    path.with_suffix(".new").write_bytes(path.read_bytes() + prompt_line("two"))
    path.with_suffix(".new").replace(path)
    assert prompts(Tailer(path, position)) == ["two"]


def test_an_unchanged_file_is_not_opened(path, monkeypatch):
    append(path, prompt_line("one") + b'{"half')
    tailer = Tailer(path)
    tailer.read()
    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", None)
        assert tailer.read() == []


def test_a_byte_order_mark_crlf_and_broken_characters_are_read_through(path):
    append(path, b"\xef\xbb\xbf" + prompt_line("one").replace(b"\n", b"\r\n\r\n"))
    append(path, prompt_line("a#b").replace(b"#", b"\xff"))
    append(path, prompt_line("a#b").replace(b"#", rb"\ud83d\ude00\ud83d"))
    assert prompts(Tailer(path)) == ["one", "a\ufffdb", "a😀\ufffdb"]


@pytest.mark.parametrize(
    "line", [b"[1]", b"null", b"{oops", b'{"a":' * 50_000, b"9" * 9000], ids=lambda line: line[:6]
)
def test_a_damaged_line_costs_only_itself(path, line):
    append(path, prompt_line("one") + line + b"\n" + prompt_line("two"))
    tailer = Tailer(path)
    assert (prompts(tailer), tailer.skipped) == (["one", "two"], 1)


def test_a_record_that_makes_the_reader_raise_costs_only_itself(path, monkeypatch):
    read = ClaudeReader.read
    monkeypatch.setattr(
        ClaudeReader, "read", lambda self, it: it["?"] if "boom" in str(it) else read(self, it)
    )
    append(path, prompt_line("boom") + prompt_line("two"))
    assert prompts(Tailer(path)) == ["two"]


def test_a_line_past_the_limit_is_skipped_without_being_held(path):
    append(path, prompt_line("one"))
    tailer = Tailer(path)
    drain(tailer)
    os.truncate(path, 2 * tail.MAX_LINE_BYTES)
    append(path, b"\n" + prompt_line("two"))
    tracemalloc.start()
    try:
        assert prompts(tailer) == ["two"]
        assert tracemalloc.get_traced_memory()[1] < tail.MAX_LINE_BYTES / 8
    finally:
        tracemalloc.stop()


def test_a_batch_is_bounded_and_never_empty_before_the_end(path):
    noise = (json.dumps({"padding": "x" * 10_000}) + "\n").encode() * 60
    append(path, noise + prompt_line("y" * 10_000) * 100)
    tailer = Tailer(path)
    sizes = [len(batch) for batch in iter(tailer.read, [])]
    assert sum(sizes) == 100
    assert max(sizes) < 50


def test_a_pipe_is_not_waited_for(path):
    os.mkfifo(path)
    assert (Tailer(path).read(), end_of(path)) == ([], Position())


def events_when_cut(data, cuts, restart=False):
    with tempfile.TemporaryDirectory() as folder:
        tailer = Tailer(Path(folder) / "cut.jsonl")
        events = []
        for start, end in pairwise([0, *sorted(int(cut * len(data)) for cut in cuts), len(data)]):
            append(tailer.path, data[start:end])
            tailer = Tailer(tailer.path, tailer.position) if restart else tailer
            events += drain(tailer)
        return events


CUTS = st.lists(st.integers(0, 10_000).map(lambda n: n / 10_000), max_size=12)


@settings(max_examples=50)
@given(CUTS, st.booleans())
def test_a_transcript_cut_at_any_bytes_gives_the_same_events(cuts, restart):
    texts = ["修好測試 😀", "a\nb\u2028c", "end"]
    data = b"\xef\xbb\xbf" + b"junk\r\n".join(map(prompt_line, texts))
    assert events_when_cut(data, cuts, restart) == [UserMessage(text) for text in texts]


READERS = {"claude": ClaudeReader, "codex": CodexReader, "kiro": KiroReader}


@settings(max_examples=30)
@given(st.sampled_from(list(TRANSCRIPTS)), CUTS)
def test_every_format_cut_at_any_bytes_gives_the_same_events(name, cuts):
    data = lines(TRANSCRIPTS[name])
    assert events_when_cut(data, cuts) == events_when_cut(data, []) != []


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_each_record_is_recognised_by_its_own_reader_alone(name):
    for record in TRANSCRIPTS[name]:
        assert [cli for cli in READERS if READERS[cli].recognises(record)] == name.split()[:1]


@pytest.mark.parametrize("name", TRANSCRIPTS)
def test_each_call_counts_once_wherever_reading_starts(path, name):
    records = TRANSCRIPTS[name]
    append(path, lines(records))
    found = []
    for start in range(len(records)):
        events = drain(Tailer(path, Position(len(lines(records[:start])))))
        found.append("".join(it.call_id for it in events if isinstance(it, ToolStarted)))
    assert [calls for calls, _ in groupby(found)] == ["ab", "b", ""]
