"""What the operator decides: the model, the limits, and who may call."""

import ipaddress
import os
from typing import TYPE_CHECKING, Any, Self

from pydantic import PositiveFloat, PositiveInt, ValidationError

from adsray.core.config import Section
from adsray.core.errors import UsageError, bulleted
from adsray.serving.buckets import Prefix

if TYPE_CHECKING:
    from adsray.model.model import Model

APP_NAME = "adsray"
KEY_VARIABLE = "ADSRAY_API_KEY"


class Settings(Section):
    """The `args` of a file in serve/, and the options of `adsray serve`."""

    model: str | None = None
    """A model folder, or a sweep's for its best model. Without one, the built-in model."""
    tags: str | None = None
    """A list of further tags, which are scored by their words alone."""
    revision: str | int = ""
    """Anything. Serve loads a model again only if the `args` change, which its address may not."""
    allow: tuple[Prefix, ...] = ()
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
