"""What a report holds: the results, and as many pictures as its size allows."""

import base64
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from typing import Any, NamedTuple, TypeVar

from adsray.analysis.facts import keyframe_in
from adsray.core.errors import VideoError
from adsray.core.progress import progress_bar, say
from adsray.core.results import Analysis, Failure, Result
from adsray.core.sandbox import Sandbox, Sandboxes
from adsray.core.time import split_at
from adsray.export.report import to_json
from adsray.export.report.footage import Footage
from adsray.features.runtime import usable_threads
from adsray.media.previews import shrunk

MOST_BYTES = 24_000_000
"""Mail services refuse 25 MB. Only the results themselves can take a report past this."""
_ROOM_BESIDE_A_PLAYER = 4_000_000
_SMALLEST_PICTURE_BYTES = 1500
_USUAL_PICTURE_BYTES = 12_000
_TIMELINE_PICTURES = 7
_MOST_SHOTS = 240
"""With more shots than this in a report, not every shot gets a key frame."""
_SIDE = 480
_STILL_SIDE = 1024
_WITHOUT_ADDRESS = {"unavailable": "the file cannot be opened where it was kept"}

Item = TypeVar("Item")
Json = dict[str, Any]


class Budget(NamedTuple):
    """What one ad may take."""

    picture_bytes: int
    every_shot: bool
    player: bool
    threads: int


def contents(results: Sequence[Result]) -> Json:
    ads = [result for result in results if isinstance(result, Analysis)]
    plain = [
        ad.model_dump(exclude={"shots": {"__all__": {"frames"}}, "speech": {"__all__": {"words"}}})
        for ad in ads
    ]
    failures = [
        {
            "video": result.video,
            "reason": _without_paths(result.error.code, result.error.message, result.video),
        }
        for result in results
        if isinstance(result, Failure)
    ]
    media = _all_media(ads, _budget(ads, len(to_json([plain, failures])))) if ads else []
    return {"ads": [ad | each for ad, each in zip(plain, media, strict=True)], "failures": failures}


def _budget(ads: Sequence[Analysis], text_bytes: int) -> Budget:
    alone = len(ads) == 1
    room = _ROOM_BESIDE_A_PLAYER if alone else max(MOST_BYTES - text_bytes, 0)
    return Budget(
        picture_bytes=int(0.72 * room / len(ads)),  # Base64 and JSON take the rest.
        every_shot=sum(len(ad.shots) for ad in ads) <= _MOST_SHOTS,
        player=alone and ads[0].duration_s > 0,
        threads=max(usable_threads() // len(ads), 1),
    )


def _all_media(ads: Sequence[Analysis], budget: Budget) -> list[Json]:
    workers = min(usable_threads(), len(ads))

    def media_of(ad: Analysis) -> Json:
        with sandboxes.borrowed() as sandbox:
            return _media(ad, sandbox, budget)

    with ExitStack() as stack:
        sandboxes = stack.enter_context(closing(Sandboxes(workers)))
        pool = ThreadPoolExecutor(workers)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)  # Ctrl-C waits for no decoder.
        return list(progress_bar("Key frames", pool.map(media_of, ads), len(ads)))


def _media(ad: Analysis, sandbox: Sandbox, budget: Budget) -> Json:
    """A video that cannot be read any more costs its own pictures, and the report says why."""
    times_s = _evenly_spaced(_key_times_s(ad, budget), budget.picture_bytes // _SMALLEST_PICTURE_BYTES)
    media: Json = {"pictures": []}
    try:
        with closing(Footage(ad, sandbox, budget.threads)) as footage:
            pictures = footage.pictures(times_s, _SIDE if ad.duration_s else _STILL_SIDE)
            for time_s, webp in zip(times_s, _shrunk_to_fit(pictures, budget.picture_bytes), strict=True):
                media["pictures"].append({"time_s": time_s, "url": _data_url("image/webp", webp)})
            if budget.player:
                media["copy"] = _data_url("video/mp4", footage.playable_copy())
    except VideoError as error:
        say(f"{ad.video}: the report has to do without its footage: {error.message}")
        media["missing"] = _without_paths(error.code, error.message, ad.video)
    return media


def _key_times_s(ad: Analysis, budget: Budget) -> list[float]:
    """One for each scene, and more where a long scene would leave the timeline without."""
    times_s = {scene.keyframe_s for scene in ad.scenes if scene.keyframe_s is not None}
    if budget.every_shot:
        return sorted(times_s | {shot.keyframe_s for shot in ad.shots})
    parts = min(_TIMELINE_PICTURES, budget.picture_bytes // _USUAL_PICTURE_BYTES)
    for part in split_at((ad.duration_s * k / parts for k in range(parts)), ad.duration_s):
        has_one = any(part.start_s <= time_s < part.end_s for time_s in times_s)
        if not has_one and (best_s := keyframe_in(part, ad.shots)) is not None:
            times_s.add(best_s)
    return sorted(times_s)


def _evenly_spaced(items: list[Item], most: int) -> list[Item]:
    return (
        items if len(items) <= most else [items[(2 * k + 1) * len(items) // (2 * most)] for k in range(most)]
    )


def _shrunk_to_fit(pictures: list[bytes], most_bytes: int) -> list[bytes]:
    """The smallest go first, and leave what they do not need to the others."""
    fitted = list(pictures)
    for done, index in enumerate(sorted(range(len(pictures)), key=lambda index: len(pictures[index]))):
        fitted[index] = shrunk(pictures[index], most_bytes // (len(pictures) - done))
        most_bytes -= len(fitted[index])
    return fitted


def _without_paths(code: str, message: str, video: str) -> str:
    """A report is sent to other people, so a message that may hold a path or an address is left out."""
    reason = message.removeprefix(f"{video}: ")
    if "/" in reason or "\\" in reason:
        return _WITHOUT_ADDRESS.get(code, f"the file cannot be used ({code.replace('_', ' ')})")
    return reason


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
