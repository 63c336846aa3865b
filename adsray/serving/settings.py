"""What the operator decides: the model, the limits, and who may call."""

import ipaddress
import os
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, PositiveFloat, PositiveInt, ValidationError

from adsray.core.config import Section
from adsray.core.errors import UsageError, bulleted

if TYPE_CHECKING:
    from adsray.model.model import Model

APP_NAME = "adsray"
KEY_VARIABLE = "ADSRAY_API_KEY"

_IN_A_BUCKET = re.compile(r"(s3|gs)://[a-z0-9][a-z0-9._-]*(/.*)?")
# fsspec chains file systems at `::`, and s3fs reads a version after `?`.
_NOT_A_PLAIN_NAME = re.compile(r"::|[?\\\x00-\x1f]")


def is_allowed(address: str, prefixes: Iterable[str]) -> bool:
    """A caller may name only the objects below a folder in a bucket that the operator allows."""
    return _is_plain(address) and address.startswith(tuple(prefixes))


def _is_plain(address: str) -> bool:
    """Nothing on the way to the bucket could take it for another address."""
    if not _IN_A_BUCKET.fullmatch(address) or _NOT_A_PLAIN_NAME.search(address):
        return False
    return not {"", ".", ".."} & set(address.partition("://")[2].split("/"))


def _as_folder(prefix: str) -> str:
    """With a slash at its end, so that s3://ads does not allow s3://ads-private."""
    if "*" in prefix or not _is_plain(prefix.removesuffix("/")):
        raise ValueError(f"{prefix!r} is not a bucket or a folder in one, such as s3://ads/in")
    return f"{prefix.removesuffix('/')}/"


class Settings(Section):
    """The `args` of a file in serve/, and the options of `adsray serve`."""

    model: str | None = None
    """A model folder, or a sweep's for its best model. Without one, the built-in model."""
    tags: str | None = None
    """A list of further tags, which are scored by their words alone."""
    speech: bool = True
    language: str | None = None
    """Of the speech. Without one, it is told from each video."""
    revision: str | int = ""
    """Anything. Serve loads a model again only if the `args` change, which its address may not."""
    allow: tuple[Annotated[str, AfterValidator(_as_folder)], ...] = ()
    """The folders in buckets whose objects a caller may name."""
    max_upload_mib: PositiveFloat = 1024
    max_requests: PositiveInt = 16
    """Videos that each Endpoint replica holds at once: being uploaded, waiting or being analysed."""
    timeout_s: PositiveFloat = 600

    @classmethod
    def of(cls, given: dict[str, Any]) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise UsageError(f"the endpoint's settings are wrong:{bulleted(faults)}") from None

    @property
    def max_upload_bytes(self) -> int:
        return int(self.max_upload_mib * 2**20)

    def load_model(self) -> "Model":
        from adsray.labels import read_tags
        from adsray.model.model import Model

        model = Model.load(self.model)
        model = replace(model, recipe=model.recipe.with_speech(self.speech, self.language))
        return model.with_tags(read_tags(self.tags)) if self.tags else model


def key_in_environment() -> str | None:
    # A secret that was written by `echo` ends in a newline, which no header can hold.
    return os.environ.get(KEY_VARIABLE, "").strip() or None


def check_guarded(host: str, key: str | None) -> None:
    if not key and not is_loopback(host):
        raise UsageError(f"other machines can reach {host}, so set {KEY_VARIABLE} to a secret first")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
