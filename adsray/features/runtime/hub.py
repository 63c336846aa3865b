"""Finds pretrained models on disk, downloads those that are not, and tells them apart."""

import functools
import hashlib
import json
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.progress import say

# Never *.bin: loading those runs pickle.
_DOWNLOADED = ["*.json", "model*.safetensors", "*.txt", "*.model"]
_SETTINGS = ["config.json", "preprocessor_config.json", "tokenizer.json", "vocab.txt"]


@functools.cache
def model_folder(source: str) -> Path:
    """A model that is already here is used as it is, so the hub cannot change it under a store."""
    folder = Path(source)
    if not folder.is_dir():
        folder = _from_hub(source)
    if not any(folder.glob("*.safetensors")):
        raise AdsrayError(f"the encoder {source} has no weights in safetensors format")
    return folder


def _from_hub(name: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import LocalEntryNotFoundError

    try:
        with suppress(LocalEntryNotFoundError):
            folder = Path(snapshot_download(name, allow_patterns=_DOWNLOADED, local_files_only=True))
            if any(folder.glob("*.safetensors")):
                return folder
        say(f"Downloading {name}. That is done once.")
        return Path(snapshot_download(name, allow_patterns=_DOWNLOADED))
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


def _remembered_digest(file: Path) -> str:
    status = file.stat()
    memo = storage.cache_folder() / "digests" / digest(file.resolve(), status.st_size, status.st_mtime_ns)
    if not memo.exists():
        storage.write_bytes(memo, file_digest(file).encode())
    return memo.read_text("ascii")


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
