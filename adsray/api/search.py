"""The verbs that find scenes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from adsray.api.inputs import store_address
from adsray.core.errors import AdsrayError, UsageError
from adsray.core.results import Hit
from adsray.core.storage import Address

if TYPE_CHECKING:
    from adsray.search.index import SceneIndex


def search(
    text: str | None = None,
    *,
    like: str | None = None,
    store: Address | None = None,
    model: Address | None = None,
    top: int = 10,
) -> list[Hit]:
    """The scenes that best fit `text`, or look most like the scene at `like`, given as VIDEO@SECONDS."""
    if text is not None and like is None:
        return scene_index(store=store, model=model).by_words(text, top=top)
    if like is not None and text is None:
        video, time_s = _moment(like)
        return scene_index(store=store, model=model).like(video, time_s, top=top)
    raise UsageError("search by words or by --like VIDEO@SECONDS: give one of the two")


def scene_index(*, store: Address | None = None, model: Address | None = None) -> SceneIndex:
    """The store's scenes, loaded once for many searches with `by_words` and `like`."""
    from adsray.features.store import BestEffortStore, Store
    from adsray.search.index import SceneIndex

    return SceneIndex.of(Store(store) if store else BestEffortStore(store_address(None)), model)


def _moment(like: str) -> tuple[str, float]:
    from adsray.labels.times import seconds

    video, _, time = like.rpartition("@")
    if not video:
        raise UsageError(f"--like takes VIDEO@SECONDS, such as {like}@3.5")
    try:
        return video, seconds(time)
    except AdsrayError as error:
        raise UsageError(f"--like takes VIDEO@SECONDS: {error}") from None
