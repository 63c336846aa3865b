"""What a model is, and how much of it each route needs."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import safetensors.torch

from adsray.features.ad import AdFeatures
from adsray.features.parts import assemble, captions_table
from adsray.features.prepare import Order, Prepared
from adsray.features.recipe import CAPTIONS
from adsray.features.stages import EncodeStage, order_for
from adsray.model.model import Model
from adsray.serving.jobs import Wanted
from adsray.serving.schemas import Identity


@dataclass(frozen=True)
class Plan:
    model: Model
    keys: frozenset[str]

    @cached_property
    def order(self) -> Order:
        return order_for(self.model.recipe, self.keys)

    def features(self, stage: EncodeStage, prepared: Iterable[Prepared]) -> AdFeatures:
        parts = stage.run(prepared, self.keys, known={})
        return assemble({CAPTIONS: captions_table([])} | parts, self.model.recipe)


def plans_for(model: Model) -> dict[Wanted, Plan]:
    plans: dict[Wanted, Plan] = {"analysis": Plan(model, model.recipe.keys)}
    if model.structure:
        plans["structure"] = Plan(replace(model, interest=None), model.recipe.keys)
    if rater := model.interest:
        read = tuple(encoder for encoder in model.recipe.encoders if encoder.name in rater.encoders)
        recipe = model.recipe.model_copy(update={"encoders": read})
        # Captions are half of the work, and only the paper's model reads them.
        keys = recipe.keys if rater.config.paper else recipe.keys - {CAPTIONS}
        plans["interestingness"] = Plan(Model(recipe, interest=rater), keys)
    return plans


def identity_of(model: Model) -> Identity:
    encoders = {encoder.name: encoder.key for encoder in model.recipe.encoders}
    parts = {name: part for name in ("structure", "interest") if (part := getattr(model, name))}
    digest = hashlib.sha256(json.dumps([model.recipe.reader, encoders]).encode())
    for part in parts.values():
        tensors, facts = part.state()
        digest.update(safetensors.torch.save(tensors) + json.dumps(facts, sort_keys=True).encode())
    tags = [tag.name for tag in model.structure.tags] if model.structure else []
    if model.own_tags:
        tags += model.own_tags.names
        digest.update(json.dumps(tags).encode() + model.own_tags.directions.tobytes())
    return Identity(
        id=digest.hexdigest()[:16], parts=list(parts), tags=tags, encoders=encoders, card=model.card
    )
