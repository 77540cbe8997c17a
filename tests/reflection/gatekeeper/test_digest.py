from datetime import datetime

import pytest

from adapters.redaction.redactor import Redactor
from reflection.gatekeeper.digest import DigestLimits, digest, render, render_pending
from reflection.gatekeeper.history import HistoryTurn
from reflection.gatekeeper.pending import MAX_OPEN
from reflection.gatekeeper.sentences import split_sentences


def digest_of(*messages, redact=str, **limits):
    return digest([HistoryTurn("USER", text) for text in messages], DigestLimits(**limits), redact)


def chosen(*messages, **limits):
    return [sentence.text for sentence in digest_of(*messages, **limits).sentences]


@pytest.mark.parametrize(
    "sentences",
    [
        ["Upgrade to v2.10.1.", "Edit config.test.yaml now!", "See https://a.test/x.y?z=1."],
        ["Use a cache, e.g. Redis.", 'He said "stop."', "Why?"],
        ["我們決定用 Python 3.11。", "他說「好！」", "真的嗎？", "對"],
    ],
)
def test_sentences_end_only_where_they_end(sentences):
    assert [text for text, _ in split_sentences(" ".join(sentences))] == sentences


def test_wrapped_lines_are_joined_and_code_is_skipped():
    text = "We chose\nthe small one.\n```\n# TODO: x\n```\nEnd."
    assert [text for text, _ in split_sentences(text)] == ["We chose the small one.", "End."]


def test_decisions_win_wherever_they_stand_and_are_not_repeated():
    noise = [f"I read module_{n}.py and it looks fine." for n in range(600)]
    decisions = ["We decided on Redis for sessions.", "決定採用 JWT。", "Vamos usar o Kafka."]
    again = ["As agreed: Redis for sessions.", "Have we decided on the colour?"]
    assert chosen(*again, *decisions, *noise, sentences=3) == decisions


def test_a_choice_made_again_comes_after_the_one_it_undoes():
    messages = ["Let's use MySQL.", "Switch to SQLite.", "Let's use MySQL."]
    assert chosen(*messages) == messages[1:]


@pytest.mark.parametrize(
    ("task", "report"),
    [
        ("TODO: write tests for the login page.", "The login page tests are done."),
        ("We need to update the README.", "Done, the README update is pushed."),
        ("Follow up with legal.", "The follow-up with legal is done."),
        ("TODO: rotate keys", "Done."),
        ("TODO: rotate keys", "DONE: rotate keys"),
        ("TODO: rotate keys", "Done:\n- rotate keys"),
        ("TODO: rotate keys", "- [x] rotate keys"),
        ("TASK-005: backend unit tests", "TASK-005 is done."),
        ("Tarefa: revisar o orçamento.", "Já revisei o orcamento."),
        ("待辦：補上登入的單元測試。", "登入單元測試已完成。"),
        ("下一步：更新文件", "文件已更新。"),
        ("TODO: restart the servers", "Restarted the server."),
        ("TODO: benchmark the importer", "I benchmarked the importer on 2 GB."),
        ("TODO: write docs for export", "Added documentation for exporting."),
        ("TODO: add rate limiting", "Rate limiting for the API is done."),
        ("TODO: add a retry when it fails", "Added a retry when it fails."),
        ("We have to fix the date picker.", "The date picker works in Safari now."),
        ("Nobody has tried the installer yet.", "The installer is done."),
        ("Could you check the logs by Friday?", "Checked the logs."),
        ("Falta publicar as notas.", "Publiquei as notas."),
        ("待辦：部署到測試環境", "我部署了，到測試環境。"),
        ("待辦：處理未付款訂單", "未付款訂單已處理完成"),
    ],
)
def test_a_task_is_open_until_a_later_line_says_it_is_done(task, report):
    assert digest_of(report, task).pending == [task]
    assert digest_of(task, report).pending == []


@pytest.mark.parametrize(
    ("task", "other"),
    [
        ("TODO: write tests for login.", "I wrote tests for signup."),
        ("TODO: deploy the login page.", "I wrote the login page."),
        ("TODO: migrate the billing table 12.", "Migrated the billing table 13."),
        ("TODO: rotate keys.", "Is the key rotation done?"),
        ("TODO: rotate keys.", "Rotating keys is not done."),
        ("TODO: rotate keys.", "Tell me when rotating keys is done."),
        ("Tarefa: revisar o orçamento.", "Ainda não revisei o orçamento."),
        ("待辦：登入的單元測試。", "註冊的單元測試已完成。"),
        ("待辦：更新文件。", "更新文件還沒完成。"),
        ("待辦：更新文件。", "更新文件出錯了。"),
        ("TODO: investigate the login crash.", "The login crashed."),
        ("TODO: failed uploads.", "Three uploads failed."),
        ("TODO: deploy the API.", "I tried to deploy the API."),
        ("TODO: add a retry when it fails.", "I have not added a retry when it fails."),
    ],
)
def test_a_task_stays_open_after_a_line_that_only_looks_like_its_end(task, other):
    assert task in digest_of(task, other).pending


@pytest.mark.parametrize(
    "text",
    [
        "No pending items.",
        "Revisei todo o código.",
        "The background task logs it.",
        "TODO:",
        "See you tomorrow!",
        "Python 3.9 and later",
        "The best one yet.",
        "Read todo.md and src/pending.",
    ],
)
def test_words_that_only_look_like_a_task_open_none(text):
    assert digest_of(text).pending == []


def test_one_sentence_can_close_a_task_and_open_another():
    found = digest_of("TODO: the migration.", "The migration is done, but we still need docs.")
    assert found.pending == ["we still need docs."]


def test_a_list_takes_its_meaning_from_its_heading():
    assert digest_of("Next steps:\n1. Tag it\n2. Announce\n\nBye.").pending == [
        "Tag it",
        "Announce",
    ]


def test_tasks_beyond_the_limits_are_counted():
    found = digest_of(*(f"TODO: ticket {n}" for n in range(MAX_OPEN + 5)), pending=2, turns=0)
    assert f"({MAX_OPEN + 3} more)" in render(found, datetime.now())
    assert render_pending(found).count("- [ ]") == MAX_OPEN
    assert "(5 more)" in render_pending(found)


@pytest.mark.parametrize("padding", [(3, 3), (186, 900)])
def test_a_secret_is_hidden_even_where_a_sentence_or_a_cut_would_split_it(padding):
    secret = "first. Second-half"
    message = f"TODO: {'x' * padding[0]} {secret} {'y' * padding[1]}"
    text = render(digest_of(message, redact=Redactor([secret])), datetime.now())
    assert "first" not in text
    assert "Second" not in text
