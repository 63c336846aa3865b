"""A model, and its folder: model.json beside a safetensors file for each trained part."""

import hashlib
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import safetensors.torch

from adsray.core import storage
from adsray.core.errors import AdsrayError, UsageError
from adsray.features.extractors.prompts import prompt_embedder
from adsray.features.recipe import PinnedEncoder, Recipe
from adsray.interest.rater import Rater
from adsray.labels.tags import tag_key
from adsray.labels.types import Tag
from adsray.model.folder import FORMAT, damage_named, model_in, recipe_of
from adsray.structure.described import DescribedTags
from adsray.structure.structurer import Structurer

logger = logging.getLogger(__name__)

_PARTS: dict[str, Any] = {"structure": Structurer, "interest": Rater}


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    structure: Structurer | None = None
    interest: Rater | None = None
    card: dict[str, Any] = field(default_factory=dict)
    """What it was trained on, for people to read."""
    own_tags: DescribedTags | None = None
    """Added for one use, and not saved."""

    def with_tags(self, tags: Sequence[Tag]) -> Self:
        """The same model, which also scores these tags by their words alone."""
        embed = prompt_embedder(self.recipe)
        if not (embed and self.structure and len(self.structure.usual_picture)):
            raise UsageError(
                "--tags needs a model that was trained on scenes, "
                "with a picture encoder that also reads words, such as SigLIP 2"
            )
        trained = {tag_key(tag.name) for tag in self.structure.tags}
        if known := [tag.name for tag in tags if tag_key(tag.name) in trained]:
            logger.warning("The model has learnt these tags, and keeps its own: %s", ", ".join(known))
        if not (new := [tag for tag in tags if tag_key(tag.name) not in trained]):
            return self
        return replace(self, own_tags=DescribedTags.of(new, embed, self.structure.usual_picture))

    def can_borrow_from(self, lender: "Model") -> bool:
        return bool(lender.interest) and not self._lacks_for_interest_of(lender)

    def with_interest_of(self, folder: storage.Address | None) -> Self:
        """Borrow another model's interestingness part, or the built-in one's. The card says so."""
        lender, name = self.load(folder), storage.absolute(folder) if folder else "the built-in model"
        if lender.interest is None:
            raise AdsrayError(f"{name} has no interestingness part to lend")
        for encoder in self._lacks_for_interest_of(lender):
            raise AdsrayError(
                f"the interestingness part of {name} reads the encoder {encoder.name!r} "
                f"({encoder.source or encoder.kind}), and this config has not the same under that name"
            )
        credit = {"interest_from": {"model": name, "card": lender.card}}
        return replace(self, interest=lender.interest, card=self.card | credit)

    def _lacks_for_interest_of(self, lender: "Model") -> list[PinnedEncoder]:
        ours = {encoder.name: encoder.fingerprint for encoder in self.recipe.encoders}
        read = lender.interest.encoders if lender.interest else set()
        return [
            each
            for each in lender.recipe.encoders
            if each.name in read and ours.get(each.name) != each.fingerprint
        ]

    def save(self, folder: storage.Address) -> None:
        """Weights are named by content and model.json goes last, so a model is never half replaced."""
        parts = {}
        for name in _PARTS:
            if part := getattr(self, name):
                tensors, facts = part.state()
                weights = safetensors.torch.save(tensors)
                parts[name] = {"weights": _weights_name(name, weights), "facts": facts}
                storage.write_bytes(storage.join(folder, parts[name]["weights"]), weights)
        FORMAT.write(
            folder,
            card=self.card,
            recipe=self.recipe.model_dump(),
            features=self.recipe.required.keys,
            parts=parts,
        )
        for name in set(storage.list_names(folder)) - {part["weights"] for part in parts.values()}:
            if re.fullmatch(rf"({'|'.join(_PARTS)})-[0-9a-f]{{16}}\.safetensors", name):
                storage.remove(storage.join(folder, name))

    @classmethod
    def load(cls, folder: storage.Address | None = None) -> Self:
        """`folder` is a model's, or a sweep's. Without one, the built-in model."""
        folder = model_in(folder)
        saved = FORMAT.read(folder)
        with damage_named(folder):
            parts = {name: _load_part(folder, name, **part) for name, part in saved["parts"].items()}
            return cls(recipe_of(saved), card=saved["card"], **parts)


def _weights_name(part: str, content: bytes) -> str:
    return f"{part}-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _load_part(folder: storage.Address, name: str, weights: str, facts: dict[str, Any]) -> Any:
    content = storage.read_bytes(storage.join(folder, weights))
    if _weights_name(name, content) != weights:
        raise AdsrayError(f"{storage.join(folder, weights)} is damaged: it is not the file that was saved")
    return _PARTS[name].from_state(safetensors.torch.load(content), facts)
