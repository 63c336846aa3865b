"""The scenes of a store in memory, and the questions that they answer."""

import tempfile
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from adsray.core import storage
from adsray.core.arrays import Floats
from adsray.core.errors import AdsrayError, UsageError, VideoError
from adsray.core.results import Hit
from adsray.features.extractors.prompts import prompt_embedder
from adsray.features.pipeline import warm_pipeline
from adsray.features.spec import vectors_of
from adsray.features.store import Entry, Store
from adsray.features.store.content import content_of, fetch
from adsray.labels.videos import match_videos
from adsray.media.inputs import find_videos
from adsray.model.folder import recipe_in
from adsray.search.scenes import rows_of, scene_table
from adsray.search.words import CaptionIndex

CAPTION_BONUS = 0.05
"""For a scene whose captions or speech have the very words. Likeness to words seldom passes 0.15."""


class SceneIndex:
    def __init__(self, scenes: pa.Table, entries: Sequence[Entry], model: storage.Address | None) -> None:
        """`scenes` has each video's rows together and in order. Of two copies, the later entry is named."""
        self._model, self._recipe = model, recipe_in(model)
        self._entries = entries
        self._entry_of = {entry.content: entry for entry in entries}
        self._facts = scenes.drop_columns(["vector", "lacking"]).combine_chunks()
        self._rows_of: dict[str, list[int]] = {}
        for row, content in enumerate(scenes["content"].to_pylist()):
            self._rows_of.setdefault(content, []).append(row)
        self.vectors: Floats = vectors_of(scenes).astype(np.float32)
        """[scenes, width], of length 1."""

    @classmethod
    def of(cls, store: Store, model: storage.Address | None) -> Self:
        entries = [entry for entry in store.videos() if entry.content]
        return cls(scene_table(entries, store, model), entries, model)

    def by_words(self, text: str, *, top: int = 10) -> list[Hit]:
        """The scenes that show what `text` says, or have it in their captions or their speech."""
        if not text.strip():
            raise UsageError("there are no words to search for")
        if not (embed := prompt_embedder(self._recipe)):
            raise UsageError("this model's picture encoder reads no words. Search by example, with --like")
        scores = self.vectors @ embed([text.strip()])[0]
        scores[np.union1d(*(index.rows_with(text) for index in self._texts))] += CAPTION_BONUS
        return self._best(scores, top)

    def like(self, video: storage.Address, time_s: float = 0, *, top: int = 10) -> list[Hit]:
        """The other scenes that look most like the one at this time, in any file or in a stored video."""
        try:
            rows, scenes, vectors = self._example(str(video))
        except VideoError as error:
            raise AdsrayError(f"{video}: {error}") from error
        if not 0 <= time_s <= (end_s := scenes["end_s"][-1].as_py()):
            raise UsageError(f"the ad in {video} ends at {end_s:g} s, so it has no scene at {time_s:g} s")
        # A leader has no row, and stands for the ad's first scene.
        at = max(scenes["start_s"].to_numpy().searchsorted(time_s, side="right") - 1, 0)
        scores = self.vectors @ vectors[at]
        scores[rows[at : at + 1]] = -np.inf
        return self._best(scores, top)

    @cached_property
    def _texts(self) -> tuple[CaptionIndex, CaptionIndex]:
        return CaptionIndex(self._facts["captions"]), CaptionIndex(self._facts["speech"])

    def _best(self, scores: Floats, top: int) -> list[Hit]:
        if top < 1:
            raise UsageError(f"top must be at least 1, not {top}")
        rows = np.argpartition(scores, -min(top, len(scores)))[-top:]
        rows = rows[np.lexsort([rows, -scores[rows]])]
        rows = rows[np.isfinite(scores[rows])]
        hits = []
        for facts, score in zip(self._facts.take(rows).to_pylist(), scores[rows], strict=True):
            entry = self._entry_of[facts.pop("content")]
            hits.append(Hit(video=entry.name, source=entry.address, similarity=score, **facts))
        return hits

    def _example(self, video: str) -> tuple[list[int], pa.Table, Floats]:
        """A video's rows here, if it has any, its scenes and their vectors."""
        if not storage.exists(video):
            return self._stored(self._content_named(video))
        source, *others = find_videos([video])
        if others:
            raise UsageError(f"{video} holds several videos, and an example is a scene of one")
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            path = fetch(source.address, source.size, Path(scratch))
            if (content := content_of(path)) in self._rows_of:
                return self._stored(content)
            scenes = self._scenes_in(path)
        return [], scenes, vectors_of(scenes).astype(np.float32)

    def _stored(self, content: str) -> tuple[list[int], pa.Table, Floats]:
        rows = self._rows_of[content]
        return rows, self._facts.take(rows), self.vectors[rows]

    def _content_named(self, name: str) -> str:
        if name in self._content_by_name:  # As a hit names it. Looser matching reads every name.
            return self._content_by_name[name]
        searchable = {entry.address: entry for entry in self._entries if entry.content in self._rows_of}
        found = match_videos([name], {address: entry.name for address, entry in searchable.items()})
        if not found:
            raise AdsrayError(f"{name} is neither a file nor a video in the store")
        return str(searchable[found[name]].content)

    @cached_property
    def _content_by_name(self) -> dict[str, str]:
        return {entry.name: str(entry.content) for entry in self._entries if entry.content in self._rows_of}

    def _scenes_in(self, path: Path) -> pa.Table:
        from adsray.model.model import Model

        self._recipe.required.check_it_can_read_videos()
        with warm_pipeline(self._recipe) as pipeline:
            return rows_of(pipeline.features(path, self._recipe.required.keys), "", Model.load(self._model))
