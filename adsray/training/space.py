"""Search spaces: YAML that maps a setting's dotted path to the values to try."""

from typing import Any, Self

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic import Field, TypeAdapter, ValidationError, model_validator

from adsray.core import storage
from adsray.core.config import Section
from adsray.core.errors import UsageError
from adsray.training.config import CONFIGS, Config, read_yaml

Space = dict[str, BaseDistribution]
_SEARCHED_PARTS = ("structure.", "interest.")


class Choices(Section):
    choices: list[bool | int | float | str | None] = Field(min_length=1)

    @property
    def extremes(self) -> list[Any]:
        return self.choices

    def distribution(self, current: object) -> BaseDistribution:
        return CategoricalDistribution(self.choices)


class Range(Section):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.low > self.high or (self.log and self.low <= 0):
            raise ValueError
        return self

    @property
    def extremes(self) -> list[Any]:
        return [self.low, self.high]

    def distribution(self, current: object) -> BaseDistribution:
        # The setting's type decides, so that `{low: 0, high: 1}` for a weight tries more than 0 and 1.
        if isinstance(current, int):
            return IntDistribution(int(self.low), int(self.high), log=self.log)
        return FloatDistribution(self.low, self.high, log=self.log)


def load_space(address: storage.Address | None, config: Config) -> Space:
    """Read a space, by default the built-in one, and check that `config` accepts its extremes."""
    address = address or CONFIGS / "spaces" / "default.yaml"
    space = {}
    for path, written in read_yaml(address).items():
        if not path.startswith(_SEARCHED_PARTS):
            raise UsageError(f"{address}: {path} must be a dotted path below `structure` or `interest`")
        try:
            values: Choices | Range = TypeAdapter(Choices | Range).validate_python(written)
        except ValidationError:
            raise UsageError(
                f"{address}: {path} is {written!r}. Write {{choices: [a, b]}} or {{low: a, high: b}} with "
                "a ≤ b. `log: true` needs a > 0."
            ) from None
        for value in values.extremes:
            changed = config.changed({path: value}, address)
        space[path] = values.distribution(changed.setting(path))
    return space


def below(space: Space, prefix: str) -> Space:
    return {path: distribution for path, distribution in space.items() if path.startswith(f"{prefix}.")}
