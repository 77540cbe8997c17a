"""What a person was shown, as a digest, so that a decision on anything else does not count.

A button stores the version. A command carries it in a pinned id: `ID@VERSION`.
"""

import hashlib

from agend.wording import clip
from memory.errors import Declined
from memory.knowledge import Knowledge
from memory.proposals import Proposal, ProposalKind
from memory.rules.policy import Rules
from memory.rules.store import Rule
from memory.scopes import Scopes

PIN = "@"
NAME_CHARS = 60


def rule_version(rule: Rule) -> str:
    """Buttons that are already in a chat hold this, so it must not change."""
    return _digest(rule.scope_key, rule.status, rule.text)


def pinned_rule(rule: Rule) -> str:
    return pinned(rule.id, _pin_version(rule))


def proposal_version(proposal: Proposal, knowledge: Knowledge) -> str:
    shown = [proposal.state, proposal.change, proposal.base_version]
    if proposal.kind is ProposalKind.CONFLICT:
        rules = map(knowledge.rules.store.get, (proposal.name, proposal.target))
        shown += [f"{rule_version(rule)}{rule.enforced}" for rule in rules if rule]
    return _digest(*shown)


def pinned(item_id: str, version: str) -> str:
    return f"{item_id}{PIN}{version}"


def unpinned(typed_id: str) -> str:
    return typed_id.partition(PIN)[0] or typed_id


def is_pinned(typed_id: str) -> bool:
    """Then nobody typed it, and an answer names the thing and not its id."""
    return unpinned(typed_id) != typed_id


def require_as_shown(typed_id: str, version: str, name: str) -> None:
    if is_pinned(typed_id) and typed_id.partition(PIN)[2] != version:
        raise Declined("changed_since_shown", name=clip(name, NAME_CHARS))


def find_rule(rules: Rules, typed_id: str, scopes: Scopes | None) -> Rule:
    rule = rules.find(unpinned(typed_id), scopes)
    require_as_shown(typed_id, _pin_version(rule), rule.text)
    return rule


def _pin_version(rule: Rule) -> str:
    """With what approving it would do besides saving it."""
    besides = (rule.replaces, rule.enforced and rule.guard) if rule.hold else ()
    return _digest(rule_version(rule), *besides)


def _digest(*parts: object) -> str:
    return hashlib.sha256("\n".join(map(str, parts)).encode(errors="replace")).hexdigest()[:12]
