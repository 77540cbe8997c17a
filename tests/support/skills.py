"""Skills as files, and as bundles."""

from memory.skills.bundle import BundleFile


def skill_text(name="deploy", body="Tag, then ship.", description="Use to release.", extra=""):
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n{body}\n"


def write_skill(root, name="deploy", *args, **fields):
    """Returns the path of SKILL.md."""
    main = root / name / "SKILL.md"
    main.parent.mkdir(parents=True, exist_ok=True)
    main.write_text(skill_text(name, *args, **fields))
    return main


def bundle(*args, **fields):
    return {"SKILL.md": BundleFile(skill_text("deploy", *args, **fields).encode())}
