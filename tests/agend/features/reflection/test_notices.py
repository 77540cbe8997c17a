import pytest

from agend.features.memory.shared import knowledge_of, scopes_of
from agend.features.reflection.notices import announce
from memory.rules.store import Rule
from memory.scopes import Scope, ScopeKey
from reflection.review.reviewer import ReviewResult
from tests.support.still_fleet import StillFleet


@pytest.mark.parametrize(
    ("locale", "line"),
    [
        ("en", "🧠 Remembered {} (user, replacing {})."),
        ("zh-TW", "🧠 已記住 {}（使用者，取代 {}）。"),
    ],
)
def test_the_one_line_notice_says_when_a_rule_was_replaced(db, locale, line):
    chat = StillFleet(db, lambda *_: None, "2026-01-01", locale=locale)
    rules, agent = knowledge_of(chat.fleet).rules, chat.agent("web")
    older = rules.add(ScopeKey(Scope.USER), "Use npm").rule
    newer = rules.offer(
        Rule(older.scope_key, "Use pnpm", True, replaces=older.id), scopes_of(agent)
    )
    announce(agent, ReviewResult([newer]))
    assert [message.text for message in chat.posted] == [line.format(newer.rule.id, older.id)]
