"""Checks `backend` and `backend_options`: whether an instance can run, and on the right account."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from adapters.registry import BACKENDS, DEFAULT_BACKEND
from agend.config.checks import suggestion
from agend.config.document import Data, Document, Key, children_of
from agend.config.layout import OPTIONS_WITHOUT_EFFECT, UNSUPPORTED_BACKENDS
from agend.config.values import is_plain_name

PROFILE = "credential_profile"
_COMMON_OPTIONS = ("command", PROFILE)
_CHOICES = (
    f"Use one of: {', '.join(BACKENDS)}. "
    "A program that speaks ACP needs its `command` under `backend_options`."
)


def backend_of(settings: Data) -> str:
    return str(settings.get("backend") or DEFAULT_BACKEND)


def why_skipped(settings: Data) -> tuple[Key, str] | None:
    """The key that keeps an instance from running, and what is wrong with it.

    A profile that cannot be honoured is one: the agent would run on the usual login.
    """
    backend, sections = backend_of(settings), _sections(settings)
    own = sections.get(backend, {})
    if backend not in BACKENDS and not _is_program(backend, own):
        if backend in UNSUPPORTED_BACKENDS:
            return ("backend",), f"the `{backend}` backend is not supported. {_CHOICES}"
        programs = [name for name, section in sections.items() if _is_program(name, section)]
        hint = suggestion(backend, [*BACKENDS, *programs])
        return ("backend",), f"there is no such backend.{hint} {_CHOICES}"
    if own.get(PROFILE) and not BACKENDS[backend].profiles:
        problem = f"{BACKENDS[backend].title} has only one login. Remove `{PROFILE}`."
        return ("backend_options", backend, PROFILE), problem
    for key in _stray_profiles(settings, backend):
        place = f"`backend_options.{backend}.{PROFILE}`"
        return key, f"its profile would be ignored. Write it as {place}."
    return None


def names_a_profile(settings: Data) -> bool:
    is_stray = any(_stray_profiles(settings, backend_of(settings)))
    return is_stray or any(section.get(PROFILE) for section in _sections(settings).values())


def warn_of_unused_options(document: Document, key: Key, data: Data, used: Collection[str]) -> None:
    """`data` is an instance or `defaults`, as written. `used` are the names under `backend`."""
    for backend, section in _sections(data).items():
        at, hint = (*key, "backend_options", backend), suggestion(backend, BACKENDS)
        if backend in BACKENDS or backend in used or _is_program(backend, section):
            if hint and backend not in {*BACKENDS, *used}:
                document.warn(at, f"is taken for a program that speaks ACP.{hint}")
            for name, value in section.items():
                if problem := _option_problem(backend, name, value):
                    document.warn((*at, name), problem)
        elif backend not in UNSUPPORTED_BACKENDS:
            document.warn(at, f"is not a backend, and is ignored.{hint}")


def _option_problem(backend: str, name: str, value: object) -> str:
    known = (*_COMMON_OPTIONS, *BACKENDS[backend].options)
    if reason := OPTIONS_WITHOUT_EFFECT.get(backend, {}).get(name):
        return f"has no effect: {reason}."
    if name not in known and name != "options" and not name.startswith("x-"):
        return f"has no effect: {backend} has no such option.{suggestion(name, known)}"
    if name in BACKENDS[backend].options and isinstance(value, dict | list):
        return "must be a single value, and is ignored."
    return ""


def _sections(settings: Data) -> dict[str, Data]:
    written = children_of(settings.get("backend_options")).items()
    return {str(name): section for name, section in written if isinstance(section, dict)}


def _is_program(name: str, section: Data) -> bool:
    return bool(section.get("command")) and is_plain_name(name)


def _stray_profiles(settings: Data, backend: str) -> Iterator[Key]:
    """Keys that were surely meant as this backend's profile: misspelt, or in the wrong place."""
    sections = _sections(settings)
    places: dict[Key, Data] = {
        (): settings,
        ("backend_options", backend): sections.get(backend, {}),
    }
    for name, section in sections.items():
        is_backend = name in (*BACKENDS, *UNSUPPORTED_BACKENDS) or _is_program(name, section)
        if not is_backend and get_close_matches(name.lower(), [backend]):
            places["backend_options", name] = section
    for place, data in places.items():
        for name, value in data.items():
            is_near = name.lower().startswith("cr") and get_close_matches(name.lower(), [PROFILE])
            if value and is_near and (*place, name) != ("backend_options", backend, PROFILE):
                yield (*place, name)
