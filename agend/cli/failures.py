"""The cause and the remedy of whatever ends a command."""

import errno
import sqlite3

from agend.errors import UserError
from agend.home import Home
from memory.integrity import StorageError, damaged, is_damage

_MAKE_ROOM = "Make room on the disk, and try again."
_CHECK_ACCESS = "Check who owns it, and that you may read and write there."
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), _MAKE_ROOM),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), _CHECK_ACCESS),
    **dict.fromkeys((errno.ENOENT, errno.ENOTDIR, errno.EISDIR), "Check the path."),
}


def explain(error: BaseException) -> str | None:
    """None for a bug in AgEnD."""
    match error:
        case BaseExceptionGroup():
            return next(filter(None, map(explain, error.exceptions)), None)
        case UserError() | StorageError():
            return str(error)
        case OSError():
            return _from_system(error)
        case sqlite3.DatabaseError() if is_damage(error.__cause__ or error):
            return str(damaged(Home.from_environment().database, error))
        case sqlite3.DatabaseError():
            database = Home.from_environment().database
            return f"{database}: {error}. Check the free disk space, then run `agend doctor`."
    return None


def _from_system(error: OSError) -> str:
    root = Home.from_environment().root
    if error.errno in (errno.ENOTDIR, errno.EEXIST) and root.is_file():
        return f"{root} is a file, not a folder. Move it away, or set AGEND_HOME to a folder."
    subject = f"{error.filename}: " if error.filename else ""
    return f"{subject}{error.strerror or error}. {_REMEDIES.get(error.errno or 0, '')}".rstrip()
