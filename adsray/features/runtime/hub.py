"""Finds or downloads pretrained models, tells them apart, and caches what is derived from them."""

import functools
import hashlib
import json
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.progress import say

PICTURE_MODEL = "google/siglip2-base-patch16-224"
SOUND_MODEL = "openai/whisper-tiny"
SPEECH_MODEL = "openai/whisper-base"
TEXT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_REVISIONS = {
    PICTURE_MODEL: "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    SOUND_MODEL: "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
    SPEECH_MODEL: "e37978b90ca9030d5170a5c07aadb050351a65bb",
    TEXT_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# Never *.bin: loading those runs pickle.
_DOWNLOADED = ["*.json", "model*.safetensors", "*.txt", "*.model"]
_SETTINGS = ["config.json", "preprocessor_config.json", "tokenizer.json", "vocab.txt"]


@functools.cache
def model_folder(source: str) -> Path:
    """A model that is already here is used as it is, so the hub cannot change it under a store."""
    folder = Path(source)
    if not folder.is_dir():
        name, _, revision = source.partition("@")
        folder = _from_hub(name, revision or _REVISIONS.get(name))
    if not any(folder.glob("*.safetensors")):
        raise AdsrayError(f"the encoder {source} has no weights in safetensors format")
    return folder


def _from_hub(name: str, revision: str | None) -> Path:
    """The hub's client knows a partial snapshot only by the repository's listing, which it may lack."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    download = functools.partial(snapshot_download, name, allow_patterns=_DOWNLOADED)
    local = None
    with suppress(OSError, ValueError, CachedRepoTreeNotFoundError):
        local = Path(download(revision=revision, local_files_only=True))
        get_cached_repo_tree(name, revision=revision)
        return local
    say(f"Downloading {name}. That is done once.")
    try:
        return Path(download(revision=local.name if local else revision))
    except (OSError, ValueError) as error:
        raise AdsrayError(f"the encoder {name} is not a folder and cannot be downloaded: {error}") from error


def model_settings(source: str, name: str) -> dict[str, Any]:
    """One of the JSON files in a model's folder."""
    try:
        return json.loads((model_folder(source) / name).read_bytes())
    except (OSError, ValueError) as error:
        raise AdsrayError(f"the encoder {source} has no readable {name}: {error}") from error


def model_digest(source: str) -> str:
    """Tells weights and preprocessing apart, wherever they came from."""
    folder = model_folder(source)
    files = [*sorted(folder.glob("model*.safetensors")), *(folder / name for name in _SETTINGS)]
    return digest(*(_remembered_digest(file) for file in files if file.exists()))


def model_identity(source: str) -> str:
    """As `model_digest`, but a model that adsray pins is known by its revision, without its weights."""
    return _REVISIONS.get(source) or model_digest(source)


def source_digest(source: str) -> str:
    """Of a file, or of a folder's files. Any other name stands for itself."""
    path = Path(source)
    if not (source and path.exists()):
        return source
    return digest(*(_remembered_digest(file) for file in [path, *sorted(path.rglob("*"))] if file.is_file()))


def _remembered_digest(file: Path) -> str:
    status = file.stat()
    memo = storage.cache_folder() / "digests" / digest(file.resolve(), status.st_size, status.st_mtime_ns)
    with suppress(OSError):
        return memo.read_text("ascii")
    keep_in_cache(memo, (found := file_digest(file)).encode())
    return found


def keep_in_cache(file: Path, content: bytes) -> None:
    with suppress(AdsrayError):  # A full or read-only cache only makes the next command slower.
        storage.write_bytes(file, content)


def made_once(name: str, fill: Callable[[Path], None]) -> Path:
    """The cache's folder of that name. One process fills it, whole or not at all, while others wait."""
    folder = storage.cache_folder() / name
    if folder.exists():
        return folder
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                (partial := Path(scratch, "partial")).mkdir()
                fill(partial)
                partial.rename(folder)
    except OSError as error:
        advice = "Set ADSRAY_CACHE to a folder with room"
        raise AdsrayError(f"{folder} cannot be written: {error.strerror or error}. {advice}") from error
    return folder


def file_digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def digest(*parts: object) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode()).hexdigest()


def load_pretrained(loader: str, source: str, **options: Any) -> Any:
    """`transformers.<loader>.from_pretrained`, without its reports on the weights that we leave out."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        with warnings.catch_warnings(action="ignore"):
            return getattr(transformers, loader).from_pretrained(model_folder(source), **options)
    except (OSError, ValueError) as error:
        raise AdsrayError(f"the encoder {source} cannot be loaded: {error}") from error


def load_model(source: str) -> Any:
    return load_pretrained("AutoModel", source, dtype="float32", use_safetensors=True).eval()
