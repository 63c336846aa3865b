"""What takes long to derive from a pretrained model is kept in the user's cache."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import AdsrayError


def made_once(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name. One process fills it, whole or not at all, while others wait."""
    folder = storage.cache_folder() / name
    try:
        if not folder.exists():
            _make(folder, fill)
    except OSError as error:
        advice = "Set ADSRAY_CACHE to a folder with room"
        raise AdsrayError(f"{folder} cannot be written: {error.strerror or error}. {advice}") from error
    return folder


def _make(folder: Path, fill: Callable[[Path], None]) -> None:
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        if not folder.exists():
            (partial := Path(scratch, "partial")).mkdir()
            fill(partial)
            partial.rename(folder)
