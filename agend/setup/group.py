"""What a group must be like, and what to tap in Telegram to make it so."""

from agend.channels.telegram.setup import Group
from agend.setup.findings import Finding, failed, ok, warning

_EDIT = "In the group, tap its name, then Edit"


def check_group(group: Group, bot_name: str, *, has_privacy_mode: bool) -> list[Finding]:
    bot = f"@{bot_name}"
    if not group.has_bot:
        fix = f"In the group, tap its name, then Add Members, and add {bot}. Or correct the id."
        return [failed("Group", f"{bot} is not in the group {group.id}.", fix)]
    findings = []
    if not group.is_forum:
        fix = f"{_EDIT}, then Topics, and turn on Enable Topics."
        findings.append(failed("Group", "Topics are off, and each agent needs one.", fix))
    rights = f"{_EDIT}, then Administrators, then {bot}, and turn on"
    if not group.is_admin:
        detail = f"{bot} is not an administrator"
        if has_privacy_mode:
            detail += ", so privacy mode hides your messages from it"
        fix = (
            f"{_EDIT}, then Administrators, then Add Admin. Choose {bot}, "
            "and turn on Manage Topics and Pin Messages."
        )
        findings.append(failed("Group", f"{detail}.", fix))
    elif group.is_forum and not group.can_manage_topics:  # only a forum shows that switch
        findings.append(failed("Group", f"{bot} cannot create topics.", f"{rights} Manage Topics."))
    if group.is_admin and not group.can_pin:
        detail = f"{bot} cannot pin the board that shows a busy fleet."
        findings.append(warning("Group", detail, f"{rights} Pin Messages."))
    ready = f"{group.title} has topics, and {bot} is an administrator, so it sees every message."
    return findings or [ok("Group", ready)]
