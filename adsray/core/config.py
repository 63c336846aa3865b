"""The base of every typed config section."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Immutable settings that reject unknown keys. Each lives beside the part that it configures."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
