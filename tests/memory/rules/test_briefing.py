from memory.rules.briefing import ADDED, HEADING, WITHDRAWN, BriefedRule, KnownRules, brief
from memory.scopes import Scope

NPM, PNPM, TABS = (BriefedRule(Scope.USER, f"Use {thing}") for thing in ("npm", "pnpm", "tabs"))


def test_only_news_is_told():
    assert brief(KnownRules(), [])[0] == ""
    first, known = brief(KnownRules(), [NPM])
    assert first == f"{HEADING}\n- (user) Use npm"
    assert brief(KnownRules.loads(known.dumps()), [NPM])[0] == ""
    assert brief(known, [NPM, TABS])[0] == f"{ADDED}\n- (user) Use tabs"


def test_a_changed_rule_is_withdrawn_once_and_a_moved_one_is_not():
    news, known = brief(KnownRules((NPM, TABS)), [PNPM, BriefedRule(Scope.AGENT, TABS.text)])
    assert news == f"{WITHDRAWN}\n- Use npm\n{ADDED}\n- (user) Use pnpm\n- (agent) Use tabs"
    assert brief(known, known.rules) == ("", KnownRules(known.rules))


def test_a_lost_briefing_is_repeated_whole_with_its_withdrawals():
    _, known = brief(KnownRules((NPM, TABS)), [TABS])
    news, _ = brief(KnownRules.loads(known.dumps()), [TABS], lost=True)
    assert news == f"{WITHDRAWN}\n- Use npm\n{HEADING}\n- (user) Use tabs"
