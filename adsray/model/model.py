"""A model, and its folder: model.json beside a safetensors file for each trained part."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import safetensors.torch
import torch

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.formats import Format
from adsray.core.results import Analysis, Scene
from adsray.features.ad import AdFeatures
from adsray.features.recipe import Recipe
from adsray.interest.rater import Rater
from adsray.model.describe import describe
from adsray.structure.structurer import Structurer

FORMAT = Format("model folder", "model.json", version=1)
_PARTS: dict[str, Any] = {"structure": Structurer, "interest": Rater}


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    structure: Structurer | None = None
    interest: Rater | None = None
    card: dict[str, Any] = field(default_factory=dict)
    """What it was trained on, for people to read."""

    def analyze(self, video: str, ad: AdFeatures) -> Analysis:
        whole_ad = Scene(start_s=0, end_s=ad.timeline.duration_s, confidence=0, tags=[])
        with _one_thread():
            scenes = self.structure.scenes(ad) if self.structure else [whole_ad]
            return describe(video, ad, scenes, self.interest)

    def with_interest_of(self, folder: storage.Address) -> Self:
        """Borrow another model's interestingness part. The card says so."""
        lender = self.load(folder)
        if lender.interest is None:
            raise AdsrayError(f"{folder} has no interestingness part to lend")
        ours = {encoder.name: encoder.key for encoder in self.recipe.encoders}
        for encoder in lender.recipe.encoders:
            if encoder.name in lender.interest.encoders and ours.get(encoder.name) != encoder.key:
                raise AdsrayError(
                    f"the interestingness part of {folder} reads the encoder {encoder.name!r} "
                    f"({encoder.source or encoder.kind}), and this config has not the same under that name"
                )
        credit = {"interest_from": {"model": storage.absolute(folder), "card": lender.card}}
        return replace(self, interest=lender.interest, card=self.card | credit)

    def save(self, folder: storage.Address) -> None:
        """Weights are named by content and model.json goes last, so a model is never half replaced."""
        parts = {}
        for name in _PARTS:
            if part := getattr(self, name):
                tensors, facts = part.state()
                weights = safetensors.torch.save(tensors)
                parts[name] = {"weights": _weights_name(name, weights), "facts": facts}
                storage.write_bytes(storage.join(folder, parts[name]["weights"]), weights)
        FORMAT.write(folder, card=self.card, recipe=self.recipe.model_dump(), parts=parts)
        for name in set(storage.list_names(folder)) - {part["weights"] for part in parts.values()}:
            if re.fullmatch(rf"({'|'.join(_PARTS)})-[0-9a-f]{{16}}\.safetensors", name):
                storage.remove(storage.join(folder, name))

    @classmethod
    def load(cls, folder: storage.Address) -> Self:
        """`folder` is a model's, or a sweep's."""
        if not FORMAT.marks(folder) and FORMAT.marks(storage.join(folder, "model")):
            folder = storage.join(folder, "model")
        saved = FORMAT.read(folder)
        try:
            parts = {name: _load_part(folder, name, **part) for name, part in saved["parts"].items()}
            return cls(Recipe.model_validate(saved["recipe"]), card=saved["card"], **parts)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise AdsrayError(f"the model in {folder} is damaged: {error!r}") from error


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threads change the order of sums, and so the last digit that two interfaces would give."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _weights_name(part: str, content: bytes) -> str:
    return f"{part}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _load_part(folder: storage.Address, name: str, weights: str, facts: dict[str, Any]) -> Any:
    content = storage.read_bytes(storage.join(folder, weights))
    if _weights_name(name, content) != weights:
        raise AdsrayError(f"{storage.join(folder, weights)} is damaged: it is not the file that was saved")
    return _PARTS[name].from_state(safetensors.torch.load(content), facts)
