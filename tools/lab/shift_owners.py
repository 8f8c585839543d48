"""shift_owners.py DIRECTORY SHIFT: adds SHIFT to the owner and group of all that is in a root, for a user namespace."""

import os
import stat
import sys
from pathlib import Path

ROOT, SHIFT = Path(sys.argv[1]), int(sys.argv[2])


def walk(root: Path) -> list[Path]:
    """Follow no link: an absolute one would lead to the host's files."""
    return [Path(parent, name) for parent, directories, files in os.walk(root) for name in directories + files]


# Every path is read before any is changed, or a file with two names would be shifted twice.
before = {path: path.lstat() for path in [ROOT, *walk(ROOT)]}
for path, status in before.items():
    os.lchown(path, status.st_uid + SHIFT, status.st_gid + SHIFT)
    if not stat.S_ISLNK(status.st_mode):
        path.chmod(stat.S_IMODE(status.st_mode))  # a new owner clears the set-id bits
