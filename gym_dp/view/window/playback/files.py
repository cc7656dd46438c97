"""Names for files that the user did not name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path


@contextmanager
def unused_file(stem: str, suffix: str) -> Iterator[Path]:
    """Claim a new file in the working folder, and give it up again if writing fails."""
    stem = re.sub(r"[^\w-]+", "-", stem)
    for number in count(1):
        path = Path.cwd() / f"{stem}{'' if number == 1 else f'-{number}'}{suffix}"
        with suppress(FileExistsError):
            path.touch(exist_ok=False)
            break
    try:
        yield path
    except BaseException:
        path.unlink(missing_ok=True)
        raise
