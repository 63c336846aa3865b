"""Search spaces: YAML that maps a setting's dotted path to the values to try."""

from contextlib import suppress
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
    def examples(self) -> list[Any]:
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
    def examples(self) -> list[Any]:
        return [self.low, min(self.low + 1, self.high), self.high]

    def distribution(self, current: object) -> BaseDistribution:
        # The setting's type decides, so that `{low: 0, high: 1}` for a weight tries more than 0 and 1.
        if isinstance(current, int):
            return IntDistribution(int(self.low), int(self.high), log=self.log)
        return FloatDistribution(self.low, self.high, log=self.log)


def load_space(address: storage.Address | None, config: Config) -> Space:
    """Read a space and check that `config` accepts its values. Without one, a built-in space that fits."""
    if address:
        return {
            path: _distribution(path, written, config, address)
            for path, written in read_yaml(address).items()
        }
    default, paper = (read_yaml(CONFIGS / "spaces" / name) for name in ("default.yaml", "paper.yaml"))
    structure = paper if config.structure.bmn.objective == "matching" else default
    entries = below(structure, "structure") | below(default | paper, f"interest.{config.interest.model}")
    space = {}
    for path, written in entries.items():
        with suppress(UsageError):  # The config rules some of its values out, so it stays as configured.
            space[path] = _distribution(path, written, config, "space")
    return space


def _distribution(path: str, written: object, config: Config, origin: object) -> BaseDistribution:
    if not path.startswith(_SEARCHED_PARTS):
        raise UsageError(f"{origin}: {path} must be a dotted path below `structure` or `interest`")
    try:
        values: Choices | Range = TypeAdapter(Choices | Range).validate_python(written)
    except ValidationError:
        raise UsageError(
            f"{origin}: {path} is {written!r}. Write {{choices: [a, b]}} or {{low: a, high: b}} with "
            "a ≤ b. `log: true` needs a > 0."
        ) from None
    for value in values.examples:
        changed = config.changed({path: value}, origin)
    return values.distribution(changed.setting(path))


def below(space: dict[str, Any], prefix: str) -> dict[str, Any]:
    return {path: distribution for path, distribution in space.items() if path.startswith(f"{prefix}.")}
