"""The two stages of extraction. The command line, Ray Data and Serve only schedule them."""

from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from adsray.core.arrays import Floats
from adsray.core.sandbox import Sandbox
from adsray.core.time import clip_count
from adsray.features import parts as tables
from adsray.features.ad import AdFeatures
from adsray.features.extractors.picture import PictureEncoder, PictureInput
from adsray.features.extractors.sound import MfccEncoder, SoundEncoder
from adsray.features.extractors.text import TextEncoder
from adsray.features.parts import Parts
from adsray.features.prepare import ClipPicture, Order, Prepared, load_models, prepare
from adsray.features.recipe import CAPTIONS, COLOUR, TIMELINE, PinnedEncoder, Recipe
from adsray.features.runtime import Runtime

_ENCODERS = {
    "picture": PictureEncoder,
    "clip": PictureEncoder,
    "sound": SoundEncoder,
    "mfcc": MfccEncoder,
    "text": TextEncoder,
}


class PrepareStage:
    """Decodes, finds shots and reads captions, on the CPU and in a process that can be killed."""

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self._recipe = recipe
        self._threads = threads
        self._sandbox = Sandbox()

    def load(self, keys: Collection[str]) -> None:
        if CAPTIONS in keys:
            list(self._sandbox.stream(load_models))

    def run(self, path: Path, keys: Collection[str]) -> Iterator[Prepared]:
        """What `EncodeStage` needs to make the parts with these keys, if anything. Work starts at once."""
        order = order_for(self._recipe, keys)
        if any(order) or TIMELINE in keys or COLOUR in keys:
            return self._sandbox.stream(prepare, path, order, self._recipe.reader, self._threads)
        return iter(())

    def close(self) -> None:
        self._sandbox.close()


class EncodeStage:
    """Runs the encoders in batches, on a GPU if there is one. Each is loaded once, when first needed."""

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self._recipe = recipe
        self._runtime = Runtime(threads)
        self._loaded: dict[str, Any] = {}

    def load(self, keys: Collection[str]) -> None:
        """Ahead of time, so that the first video takes no longer than the rest."""
        self._load(keys)
        self._runtime.warm_up()

    def _load(self, keys: Collection[str]) -> None:
        for encoder in _computed(self._recipe, keys):
            if encoder.key not in self._loaded:
                self._loaded[encoder.key] = _ENCODERS[encoder.kind](encoder, self._runtime)

    def run(self, prepared: Iterable[Prepared], keys: Collection[str], known: Parts) -> Parts:
        """The parts with these keys. `known` holds the timeline and captions, unless they are among them."""
        self._load(keys)
        wanted = {each.key: each.modality for each in _computed(self._recipe, keys)}
        runs = {key: self._loaded[key].start_video() for key in wanted if wanted[key] == "picture"}
        parts, sound = dict(known), None
        for item in prepared:
            if isinstance(item, ClipPicture):
                for key, run in runs.items():
                    run.add(item.by_size[self._loaded[key].input.size])
                continue
            sound = item.sound
            parts.setdefault(TIMELINE, tables.timeline_table(item.timeline))
            parts[COLOUR] = tables.vectors_table(item.colour)
            if item.captions is not None:
                parts[CAPTIONS] = tables.captions_table(item.captions)

        def finish(key: str) -> Floats:
            if wanted[key] == "picture":
                return runs[key].finish()
            if wanted[key] == "sound":
                return self._loaded[key].encode(sound, clip_count(tables.timeline_in(parts).duration_s))
            return self._loaded[key].encode([caption.text for caption in tables.captions_in(parts)])

        with ThreadPoolExecutor() as side_by_side:  # Alone, the last batch of each would leave cores idle.
            finished = dict(zip(wanted, side_by_side.map(finish, wanted), strict=True))
        parts |= {key: tables.vectors_table(vectors) for key, vectors in finished.items()}
        return {key: table for key, table in parts.items() if key in keys}

    def close(self) -> None:
        self._runtime.close()


class Extractor:
    """Both stages in one process, overlapped: pictures are encoded while later ones are decoded."""

    def __init__(self, recipe: Recipe, threads: int) -> None:
        self.recipe = recipe
        self.prepare = PrepareStage(recipe, threads)
        self.encode = EncodeStage(recipe, threads)

    def load(self, keys: Collection[str]) -> None:
        self.prepare.load(keys)
        self.encode.load(keys)

    def features(self, path: Path) -> AdFeatures:
        keys = self.recipe.keys
        return tables.assemble(self.encode.run(self.prepare.run(path, keys), keys, known={}), self.recipe)

    def close(self) -> None:
        self.prepare.close()
        self.encode.close()


def get_ready(recipe: Recipe) -> None:
    """Fill the cache with the encoders as this machine runs them, and see that they do run."""
    with closing(EncodeStage(recipe, threads=1)) as stage:
        stage.load(recipe.keys)


def order_for(recipe: Recipe, keys: Collection[str]) -> Order:
    encoders = _computed(recipe, keys)
    return Order(
        frozenset(PictureInput.of(each).size for each in encoders if each.modality == "picture"),
        sound=any(each.modality == "sound" for each in encoders),
        captions=CAPTIONS in keys,
    )


def _computed(recipe: Recipe, keys: Collection[str]) -> list[PinnedEncoder]:
    return [encoder for encoder in recipe.encoders if encoder.key in keys and not encoder.is_imported]
