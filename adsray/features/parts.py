"""One video's features as Arrow tables, one for each part. The store keeps them just so."""

import numpy as np
import pyarrow as pa

from adsray.core.arrays import Floats
from adsray.core.results import Caption
from adsray.core.time import clip_count
from adsray.features.ad import AdFeatures
from adsray.features.config import Modality
from adsray.features.recipe import CAPTIONS, COLOUR, TIMELINE, Recipe
from adsray.media.timeline import Timeline

Parts = dict[str, pa.Table]

_CAPTIONS = pa.schema({"start_s": pa.float64(), "end_s": pa.float64(), "text": pa.string()})


def timeline_table(timeline: Timeline) -> pa.Table:
    return pa.table({name: [value] for name, value in vars(timeline).items()})


def timeline_in(parts: Parts) -> Timeline:
    row = parts[TIMELINE].to_pylist()[0]
    arrays = {key: np.array(cell) for key, cell in row.items() if isinstance(cell, list)}
    return Timeline(**row | arrays)


def captions_table(captions: list[Caption]) -> pa.Table:
    return pa.Table.from_pylist([caption.model_dump() for caption in captions], _CAPTIONS)


def captions_in(parts: Parts) -> list[Caption]:
    return [Caption(**row) for row in parts[CAPTIONS].to_pylist()]


def vectors_table(vectors: Floats) -> pa.Table:
    values = pa.array(vectors.astype(np.float16).ravel())
    return pa.table({"vector": pa.FixedSizeListArray.from_arrays(values, vectors.shape[1])})


def vectors_of(table: pa.Table) -> Floats:
    column = table["vector"].combine_chunks()
    return column.flatten().to_numpy().reshape(len(column), column.type.list_size)


def assemble(parts: Parts, recipe: Recipe) -> AdFeatures:
    encoded = {encoder.name: vectors_of(parts[encoder.key]) for encoder in recipe.encoders}

    def side_by_side(modality: Modality, rows: int) -> Floats:
        arrays = [encoded[encoder.name] for encoder in recipe.fused(modality)]
        return arrays[0] if len(arrays) == 1 else np.hstack([np.empty((rows, 0), np.float16), *arrays])

    timeline, captions = timeline_in(parts), captions_in(parts)
    clips = clip_count(timeline.duration_s)
    return AdFeatures(
        timeline=timeline,
        captions=captions,
        picture=side_by_side("picture", clips),
        colour=vectors_of(parts[COLOUR]),
        sound=side_by_side("sound", clips),
        text=side_by_side("text", len(captions)),
        encoded=encoded,
    )
