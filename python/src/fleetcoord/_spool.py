"""Reports that wait in the home directory for a server, in the format of `client/spool.rs`.

Any process may deliver any report, so a file, or the directory, can go at any moment.
"""

import os
import secrets
import stat
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from .v1.sessions_pb2 import ReportRequest


class Spool:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._dir = home / "spool"

    def keep(self, report: ReportRequest) -> Path:
        """Keeps a report durably, and tells in which file."""
        self._make_home_private()
        with tempfile.NamedTemporaryFile(dir=self._home, prefix=".tmp", delete=False) as draft:
            draft.write(report.SerializeToString())
            draft.flush()
            os.fsync(draft.fileno())
        path = self._dir / f"{time.time_ns():020}-{secrets.token_hex(4)}.report"
        while os.path.exists(draft.name):
            with suppress(FileExistsError):
                self._dir.mkdir()
            with suppress(FileNotFoundError):
                os.rename(draft.name, path)
        for directory in (self._dir, self._home):
            with suppress(FileNotFoundError):
                _sync(directory)
        return path

    def pending(self) -> list[Path]:
        """Oldest first."""
        try:
            return sorted(path for path in self._dir.iterdir() if path.suffix == ".report")
        except FileNotFoundError:
            return []

    def remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        self._remove_if_empty()

    def set_aside(self, path: Path) -> Path:
        """Moves what can never be delivered out of the way, and tells where to."""
        moved = self._home / "refused" / path.name
        moved.parent.mkdir(exist_ok=True)
        with suppress(FileNotFoundError):
            path.rename(moved)
        self._remove_if_empty()
        return moved

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self._dir.rmdir()

    def _make_home_private(self) -> None:
        self._home.mkdir(0o700, parents=True, exist_ok=True)
        mode = stat.S_IMODE(self._home.stat().st_mode)
        # The sticky bit marks a directory such as /tmp, which is not ours to close.
        if mode & stat.S_ISVTX:
            raise OSError("it is shared with other users: name a directory in it")
        if mode != 0o700:
            self._home.chmod(0o700)


def _sync(directory: Path) -> None:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
