"""The whole config, and its presets and files."""

import functools
import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, ValidationError

from adsray.core import storage
from adsray.core.config import Section
from adsray.core.errors import UsageError, bulleted
from adsray.features.recipe import FeaturesConfig
from adsray.interest.config import InterestConfig
from adsray.labels.files import read_file
from adsray.structure.config import StructureConfig

_PACKAGE = Path(__file__).parents[1]
# A wheel carries configs/ inside the package, and a checkout beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


class EngineConfig(Section):
    workers: PositiveInt = 1
    """More than one trains each model under Ray Train."""
    zero_stage: Literal[0, 1, 2] = 0
    precision: Literal["fp32", "bf16"] = "fp32"
    """Of the layers' arithmetic. Weights, the optimiser and the losses stay in fp32."""
    checkpoint_every_s: NonNegativeFloat = 60.0
    """Several workers save a checkpoint at the end of an epoch, if the last is this old."""
    trials_per_gpu: PositiveInt = 4
    """How many trials of one worker each share a GPU."""


class Config(Section):
    features: FeaturesConfig = FeaturesConfig()
    structure: StructureConfig = StructureConfig()
    interest: InterestConfig = InterestConfig()
    engine: EngineConfig = EngineConfig()

    def changed(self, changes: Mapping[str, Any], origin: object = "config") -> Self:
        """A copy with some settings changed. Keys are nested, or dotted as in `engine.workers`."""
        try:
            changed = self.model_validate(_merged(self.model_dump(), _nested(changes)))
        except UsageError as error:
            raise UsageError(f"{origin}: {error}") from None
        except ValidationError as error:
            raise UsageError(f"{origin}:{bulleted(map(self._explain, error.errors()))}") from None
        changed.interest.check_inputs(changed.features)
        return changed

    def setting(self, path: str) -> Any:
        return functools.reduce(
            lambda section, key: section[key], path.split("."), self.model_dump(mode="json")
        )

    def to_yaml(self) -> str:
        """Every setting, as a file that `load_config` turns into this config again."""
        from omegaconf import OmegaConf

        settings = self.model_dump(mode="json")
        removed = [name for name in FeaturesConfig().encoders if name not in self.features.encoders]
        settings["features"]["encoders"] |= dict.fromkeys(removed)
        return OmegaConf.to_yaml(settings)

    def _explain(self, problem: Any) -> str:
        *section, _ = names = [str(name) for name in problem["loc"]]
        if problem["type"] != "extra_forbidden":
            return f"{'.'.join(names)}: {problem['msg']} (got {problem['input']!r:.60})"
        known = functools.reduce(lambda keys, name: keys.get(name, {}), section, self.model_dump())
        return f"{'.'.join(names)} is not a setting" + (f". There are: {', '.join(known)}" if known else "")


def load_config(config: Config | storage.Address) -> Config:
    """A preset's name, or a YAML file of changes to `default` or to the `preset` that it names."""
    if isinstance(config, Config):
        return config
    presets = {file.stem: file for file in sorted(CONFIGS.glob("*.yaml"))}
    address = presets.get(str(config), config)
    if not storage.exists(address):
        raise UsageError(f"{config} is neither a file nor a preset ({', '.join(presets)})")
    changes = read_yaml(address)
    if "preset" not in changes:
        return Config().changed(changes, config)
    if (preset := str(changes.pop("preset")).casefold()) not in presets:
        raise UsageError(f"{config}: {preset} is not a preset ({', '.join(presets)})")
    return load_config(preset).changed(changes, config)


def read_yaml(address: storage.Address) -> dict[str, Any]:
    # Plain PyYAML would let a repeated key win silently, and read 1e-4 as text.
    from omegaconf import OmegaConf

    content = read_file(address)
    try:
        parsed = OmegaConf.to_container(OmegaConf.load(io.BytesIO(content)), resolve=False)
    except Exception as error:  # OmegaConf's and PyYAML's errors have no common base.
        raise UsageError(f"{address} is not valid YAML: {error}") from None
    if not isinstance(parsed, dict):
        raise UsageError(f"{address} must hold `name: value` lines")
    return {str(key): value for key, value in parsed.items()}


def _nested(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Dotted keys as nested ones."""
    nested: dict[str, Any] = {}
    for path, value in _leaves(changes):
        *sections, key = path
        place = nested
        for section in sections:
            place = place.setdefault(section, {}) if isinstance(place, dict) else place
        if not isinstance(place, dict) or key in place:
            raise UsageError(f"{'.'.join(path)} is set twice")
        place[key] = value
    return nested


def _leaves(changes: Mapping[str, Any], above: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in changes.items():
        path = (*above, *str(key).split("."))
        yield from _leaves(value, path) if isinstance(value, Mapping) else [(path, value)]


def _merged(base: dict[str, Any], changes: dict[str, Any], section: str = "") -> dict[str, Any]:
    merged = dict(base)
    for key, change in changes.items():
        before = base.get(key)
        if section == "encoders" and change is None:
            if merged.pop(key, None) is None:
                raise UsageError(f"there is no encoder {key!r} to remove. There are: {', '.join(base)}")
        elif section == "encoders" and isinstance(change, dict) and "kind" in change:
            merged[key] = change  # Another kind of encoder has no use for the old one's source.
        elif isinstance(before, dict) and isinstance(change, dict | None):
            merged[key] = _merged(before, change or {}, key)
        else:
            merged[key] = change
    return merged
