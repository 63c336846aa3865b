"""The base of every typed config section."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict


def _anchored(source: str) -> str:
    path = Path(source).expanduser()
    return str(path.absolute()) if source and path.exists() else source


ModelSource = Annotated[str, AfterValidator(_anchored)]
"""A name on the hub, or a path. Trials and later commands run elsewhere, so a path is made absolute."""


class Section(BaseModel):
    """Immutable settings that reject unknown keys. Each lives beside the part that it configures."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
