"""The JSON file that says what a store, a sweep or a model folder is, and in which format version."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from adsray.core import storage
from adsray.core.errors import AdsrayError


@dataclass(frozen=True)
class Format:
    noun: str
    file_name: str
    version: int

    def marks(self, folder: storage.Address) -> bool:
        return storage.exists(storage.join(folder, self.file_name))

    def write(self, folder: storage.Address, **facts: Any) -> None:
        facts = {"format_version": self.version, **facts}
        write_json(storage.join(folder, self.file_name), facts | {"checksum": _checksum(facts)})

    def is_as_written(self, folder: storage.Address, key: str) -> bool:
        """Whether the file is adsray's and unchanged. One from before checksums is known by `key` alone."""
        if not self.marks(folder):
            return False
        try:
            facts = dict(json.loads(storage.read_bytes(storage.join(folder, self.file_name))))
        except (ValueError, TypeError):
            return False
        checksum = facts.pop("checksum", None)
        return {"format_version", key} <= facts.keys() and checksum in (None, _checksum(facts))

    def read(self, folder: storage.Address) -> dict[str, Any]:
        address = storage.join(folder, self.file_name)
        if not self.marks(folder):
            raise AdsrayError(f"{folder} is not a {self.noun}: it has no {self.file_name}")
        try:
            facts = json.loads(storage.read_bytes(address))
            version = facts["format_version"]
        except (ValueError, TypeError, KeyError) as error:
            raise AdsrayError(f"{address} is damaged: {error!r}") from error
        if version not in range(1, self.version + 1):
            raise AdsrayError(
                f"{folder} is a {self.noun} of format version {version}, "
                f"and this adsray reads up to version {self.version}. Upgrade adsray."
            )
        return facts


def _checksum(facts: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def write_json(address: storage.Address, content: Any) -> None:
    storage.write_bytes(address, json.dumps(content, ensure_ascii=False, indent=1).encode() + b"\n")
