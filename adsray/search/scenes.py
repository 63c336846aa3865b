"""A table with a row for each scene in a store. It is cached, so that a video is split only once."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from adsray.core import storage
from adsray.core.errors import AdsrayError, VideoError, bulleted
from adsray.core.progress import progress_bar
from adsray.core.time import clips_of
from adsray.features.ad import AdFeatures
from adsray.features.recipe import Recipe
from adsray.features.runtime.hub import digest, keep_in_cache
from adsray.features.spec import vectors_table
from adsray.features.store import Entry, Store
from adsray.model.folder import FORMAT, model_in, recipe_in
from adsray.structure.vectors import unit

if TYPE_CHECKING:
    from adsray.model.model import Model

logger = logging.getLogger(__name__)

_LAYOUT = 3
"""Raise it when the rows change, and each table is made anew."""
_WORDS = pa.list_(pa.string())
_FACTS = pa.schema(
    {
        "content": pa.string(),
        "start_s": pa.float64(),
        "end_s": pa.float64(),
        "tags": _WORDS,
        "captions": _WORDS,
        "speech": _WORDS,
        "lacking": _WORDS,
    }
)


def scene_table(entries: Sequence[Entry], store: Store, model: storage.Address | None) -> pa.Table:
    """The scenes of those entries that have the model's features."""
    identity = storage.read_bytes(storage.join(model_in(model), FORMAT.file_name))
    recipe = recipe_in(model)
    name = digest(_LAYOUT, store.address, identity, recipe.keys)[:32]
    file = storage.cache_folder() / "scenes" / f"{name}.arrow"
    lasting = not recipe.imported  # Imported arrays can be replaced under the same key.
    tables = [_still_true(feather.read_table(file), store, recipe)] if lasting and file.exists() else []
    known = {content for table in tables for content in table["content"].unique().to_pylist()}
    if new := list({entry.content: entry for entry in entries if entry.content not in known}.values()):
        kept = len(tables)
        try:
            tables.extend(_split(new, store, model))
        finally:  # A large store takes minutes, which an interruption should not cost.
            if lasting and len(tables) > kept:
                keep_in_cache(file, _serialised(pa.concat_tables(tables)))
    if not tables:
        raise AdsrayError(f"{store.address} has no video to search. `adsray analyze` or `extract` adds some")
    table = pa.concat_tables(tables)
    gone = known - {entry.content for entry in entries}
    return table.filter(~pc.field("content").isin(list(gone))) if gone else table


def _still_true(table: pa.Table, store: Store, recipe: Recipe) -> pa.Table:
    """Without the videos that were split before the store had their speech, or a feature's latest version."""
    lacking = table["lacking"].combine_chunks()
    contents, names = table["content"].take(pc.list_parent_indices(lacking)), lacking.flatten()
    outdated: set[str] = set()
    for name in names.unique().to_pylist():
        outdated |= store.contents_having(name, recipe) & set(
            contents.filter(pc.equal(names, name)).to_pylist()
        )
    return table.filter(~pc.field("content").isin(list(outdated))) if outdated else table


def rows_of(ad: AdFeatures, content: str, model: Model, lacking: Sequence[str] = ()) -> pa.Table:
    from adsray.analysis.analyzer import analyze_ad

    analysis = analyze_ad("", ad, model)
    picture = ad.encoded[model.recipe.fused("picture")[0].name]
    facts = [
        (content, scene.start_s, scene.end_s, scene.present_tags, scene.captions, scene.speech, lacking)
        for scene in analysis.ad_scenes
    ]
    means = [unit(picture[clips_of(scene.span, len(picture))]).mean(axis=0) for scene in analysis.ad_scenes]
    table = pa.table(list(zip(*facts, strict=True)), schema=_FACTS)
    return table.append_column("vector", vectors_table(unit(np.stack(means)))["vector"])


def _split(entries: Sequence[Entry], store: Store, folder: storage.Address | None) -> Iterator[pa.Table]:
    from adsray.model.model import Model

    model, unfit = Model.load(folder), []
    stored = {name: store.contents_having(name, model.recipe) for name in model.recipe.keys}
    for entry in progress_bar("Finding scenes", entries, len(entries)):
        lacking = [name for name, contents in stored.items() if entry.content not in contents]
        try:
            yield rows_of(store.features(entry, model.recipe), str(entry.content), model, lacking)
        except VideoError as error:
            unfit.append(f"{entry.name}: {error}")
    if unfit:
        logger.warning("These videos cannot be searched with this model:%s", bulleted(unfit, most=3))


def _serialised(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    feather.write_feather(table.combine_chunks(), sink, compression="uncompressed")
    return sink.getvalue()
