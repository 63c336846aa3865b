"""The Tencent challenge's JSON: labels under `annotations`, submissions under `result`."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict

from adsray.core.errors import AdsrayError
from adsray.core.time import Span
from adsray.labels.files import at, trim
from adsray.labels.tags import tag_key
from adsray.labels.times import checked_span, seconds
from adsray.labels.types import LabelledScene, PredictedScene, check_scene_count

SceneT = TypeVar("SceneT")
_Time = Annotated[float, BeforeValidator(lambda time: seconds(time) if isinstance(time, str) else time)]


class _Annotation(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)

    segment: tuple[_Time, _Time]
    labels: list[str]


class _Result(_Annotation):
    scores: list[float]


def parse_labels(document: Any) -> dict[str, list[LabelledScene]]:
    return _scenes_by_video(document, "annotations", _labelled)


def parse_submission(document: Any) -> dict[str, list[PredictedScene]]:
    return _scenes_by_video(document, "result", _predicted)


def _labelled(entry: Any) -> LabelledScene:
    annotation = _Annotation.model_validate(entry)
    return LabelledScene(checked_span(*annotation.segment), tuple(annotation.labels))


def _predicted(entry: Any) -> PredictedScene:
    """A submission gives no confidence, so a scene is as sure as its best tag."""
    result = _Result.model_validate(entry)
    if len(result.labels) != len(result.scores):
        raise AdsrayError(f"has {len(result.labels)} labels but {len(result.scores)} scores")
    scores = dict(zip(result.labels, result.scores, strict=True))
    if len(set(map(tag_key, scores))) < len(result.labels):
        raise AdsrayError("lists a label twice")
    # A span that is empty or begins early is a poor prediction, which is scored like any other.
    span = Span(*result.segment)
    if span.duration_s < 0:
        raise AdsrayError(f"ends at {span.end_s:g} s, before its start at {span.start_s:g} s")
    return PredictedScene(span, max(result.scores, default=0.0), scores)


def _scenes_by_video(document: Any, key: str, parse: Callable[[Any], SceneT]) -> dict[str, list[SceneT]]:
    layout = f'{{"VIDEO": {{"{key}": [{{"segment": [START, END], "labels": [...]}}]}}}}'
    if not isinstance(document, dict):
        raise AdsrayError(f"is not in the challenge's layout, {layout}")
    videos: dict[str, list[SceneT]] = {}
    for video, entry in document.items():
        with at(video):
            if not (isinstance(entry, dict) and isinstance(entry.get(key), list)):
                raise AdsrayError(f"has no list named {key!r}. The layout is {layout}")
            check_scene_count(len(entry[key]))
        scenes = videos.setdefault(trim(video), [])
        for number, scene in enumerate(entry[key], 1):
            with at(f"{video}, scene {number}"):
                scenes.append(parse(scene))
    return videos
