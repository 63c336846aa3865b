"""adsray replaces only what it wrote and nobody has changed since. An input is never replaced.

Each output carries a note of the command that wrote it and of its digest. The note stays with the file, so
any machine can read it: as metadata where the storage keeps that, and otherwise in a hidden file beside it.
"""

import hashlib
import os
import posixpath
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from adsray.core import storage
from adsray.core.errors import UsageError
from adsray.core.storage import Address


@dataclass(frozen=True)
class Outputs:
    """What one command may write."""

    command: str
    overwrite: bool = False
    inputs: Sequence[Address] = ()
    """Files, and folders if they end in a slash."""

    def check(self, address: Address, *, is_ours: bool | None = None) -> None:
        """A model's or a sweep's folder keeps its own record, from which the caller gives `is_ours`."""
        if storage.is_stream(address) or not storage.exists(address):
            return
        with storage.opened(address, "written") as (files, path):
            if files.isdir(path):
                raise UsageError(f"{address} is a folder. Name a file")
        if self._is_input(address):
            raise UsageError(f"{address} is an input, which is never replaced. Choose another --out")
        if self.overwrite or not storage.size_bytes(address):
            return
        if not (self._wrote(address) if is_ours is None else is_ours):
            self.refuse(f"{address} was not written by `adsray {self.command}`, or has been changed since")

    def refuse(self, reason: str) -> None:
        if not self.overwrite:
            raise UsageError(f"{reason}. Choose another --out, or give --overwrite")

    def write(self, address: Address, pieces: Iterable[bytes]) -> None:
        """Whole or not at all. It checks once more, since the pieces may have taken long."""
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            with (whole := Path(scratch, "output")).open("wb") as file:
                file.writelines(pieces)
            self.check(address)
            note = self._note(whole)
            storage.upload(address, whole, note)
        if not storage.is_stream(address) and storage.read_note(address) != note:
            storage.write_bytes(_beside(address), note.encode())

    def _wrote(self, address: Address) -> bool:
        notes = {storage.read_note(address)} - {None}
        if storage.exists(beside := _beside(address)):
            notes.add(storage.read_bytes(beside).decode(errors="replace"))
        return bool(notes) and self._note(address) in notes

    def _note(self, address: Address) -> str:
        return f"{self.command} {digest_of(address)}"

    def _is_input(self, address: Address) -> bool:
        return _identity(address) in self._input_files or _resolved(address).startswith(self._input_folders)

    @cached_property
    def _input_files(self) -> set[object]:
        return set(map(_identity, self.inputs))

    @cached_property
    def _input_folders(self) -> tuple[str, ...]:
        return tuple(f"{_resolved(each)}/" for each in self.inputs if os.fspath(each).endswith("/"))


def digest_of(address: Address) -> str:
    with storage.opened(address, "read") as (files, path), files.open(path) as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _resolved(address: Address) -> str:
    whole = storage.absolute(address)
    return Path(whole).resolve().as_posix() if storage.is_local(whole) else whole


def _identity(address: Address) -> object:
    """The same for all of a file's names, such as links, or another case on a disk that ignores it."""
    if storage.is_local(whole := storage.absolute(address)):
        with suppress(OSError):
            status = Path(whole).stat()
            return status.st_dev, status.st_ino
    return whole


def _beside(address: Address) -> str:
    folder, name = posixpath.split(_resolved(address))
    return f"{folder}/.{name}.adsray"
