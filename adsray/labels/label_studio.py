"""Label Studio's exports of a video project, as JSON or JSON-MIN."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qs, unquote

from pydantic import BaseModel, ConfigDict, Field

from adsray.core.errors import AdsrayError, bulleted
from adsray.labels.files import at
from adsray.labels.ranges import scenes_of_ranges
from adsray.labels.sheets import trim
from adsray.labels.times import FPS, checked_span, frames_per_second
from adsray.labels.types import LabelledScene
from adsray.media.inputs import VIDEO_ENDINGS

NAME_KEY = "video_name"
"""Where adsray's own tasks keep the video's path below the INPUT."""

_UPLOADED = re.compile(r"(?:^|/)upload/\d+/[0-9a-f]{8}-([^/]+)$")

logger = logging.getLogger(__name__)


class _Model(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Range(_Model):
    start: float = Field(ge=0)
    end: float


class _Region(_Model):
    """Drawn on the video's timeline in frames, or on its sound in seconds. Other results have neither."""

    ranges: list[_Range] | None = None
    timelinelabels: list[str] | None = None
    start: float | None = None
    end: float | None = None
    labels: list[str] = []


class _Result(_Model):
    value: _Region = _Region()


class _Annotation(_Model):
    result: list[_Result] | None
    was_cancelled: bool | None = None
    ground_truth: bool | None = None
    created_at: datetime | None = None
    updated_at: datetime | None = None

    @property
    def standing(self) -> tuple[bool, float]:
        saved_at = self.updated_at or self.created_at
        return bool(self.ground_truth), saved_at.timestamp() if saved_at else 0


class _Task(_Model):
    data: dict[str, Any]
    annotations: list[_Annotation] | None = None


class _Labelling(NamedTuple):
    standing: tuple[bool, float]
    ranges: list[LabelledScene]


def is_export(document: Any) -> bool:
    tasks = document if isinstance(document, list) else [document]
    return any(isinstance(task, dict) and (_is_whole(task) or "annotation_id" in task) for task in tasks)


def parse_export(document: Any) -> dict[str, list[LabelledScene]]:
    """The scenes of each video that someone has labelled. Predictions, drafts and skips are no labels."""
    labellings = _labellings_by_video(document if isinstance(document, list) else [document])
    if not any(labellings.values()):
        raise AdsrayError(
            "no task has a submitted annotation with ranges. Predictions become labels only once "
            "someone submits them in Label Studio"
        )
    if left_out := [video for video, found in labellings.items() if not found]:
        logger.warning(
            "These tasks have no submitted ranges, and are left out:%s", bulleted(left_out, most=5)
        )
    if several := [video for video, found in labellings.items() if len(found) > 1]:
        message = "These have several annotations. The ground truth counts, or else the last one saved:%s"
        logger.warning(message, bulleted(several, most=5))
    videos = {}
    for video, found in labellings.items():
        if found:
            with at(video):
                videos[video] = scenes_of_ranges(max(reversed(found), key=lambda each: each.standing).ranges)
    return videos


def _labellings_by_video(entries: list[Any]) -> dict[str, list[_Labelling]]:
    labellings: dict[str, list[_Labelling]] = defaultdict(list)
    for number, entry in enumerate(entries, 1):
        with at(f"task {number}"):
            task = _Task.model_validate(_as_whole(entry))
            video = _video(task.data)
        with at(f"task {number} ({video})"):
            kept = [annotation for annotation in task.annotations or [] if not annotation.was_cancelled]
            drawn = [_Labelling(each.standing, list(_ranges(each, task.data, video))) for each in kept]
        labellings[video] += [labelling for labelling in drawn if labelling.ranges]
    return labellings


def _is_whole(task: dict[str, Any]) -> bool:
    lists = (task.get("annotations"), task.get("predictions"))
    return isinstance(task.get("data"), dict) and any(isinstance(each, list) for each in lists)


def _as_whole(entry: Any) -> Any:
    """JSON-MIN has an entry for each annotation, with its regions and the task's data side by side."""
    if not (isinstance(entry, dict) and "annotation_id" in entry):
        return entry
    lists = (value for value in entry.values() if isinstance(value, list))
    results = [{"value": value} for values in lists for value in values if isinstance(value, dict)]
    return {"data": entry, "annotations": [entry | {"result": results}]}


def _ranges(annotation: _Annotation, data: dict[str, Any], video: str) -> Iterator[LabelledScene]:
    for number, region in enumerate((result.value for result in annotation.result or []), 1):
        tags = tuple(region.timelinelabels or region.labels)
        if region.ranges:
            fps = _fps(data)
            for each in region.ranges:  # Frames count from 1, and the last is included.
                ends_s = (round(frame / fps, 3) for frame in (max(each.start - 1, 0), each.end))
                with at(f"result {number}"):
                    yield LabelledScene(checked_span(*ends_s), tags)
        elif region.start is not None and region.end is not None and tags:
            with at(f"result {number}"):
                yield LabelledScene(checked_span(region.start, region.end), tags)
        elif region.timelinelabels:
            logger.warning("%s: the label %s has no range, and is left out", video, ", ".join(tags))


def _fps(data: dict[str, Any]) -> float:
    names = f"{FPS.name} {FPS.synonyms}".split()
    rates = (value for key, value in data.items() if key.casefold().replace("_", "") in names)
    if fps := frames_per_second(str(next(rates, ""))):
        return fps
    raise AdsrayError(
        'counts frames, but its data has no usable frame rate. Add "fps" to it: the frameRate of the '
        "Video tag in the labelling config, which is 24 if none is set, whatever the video's own rate"
    )


def _video(data: dict[str, Any]) -> str:
    if name := data.get(NAME_KEY):
        return trim(str(name))
    names = {key: _name_at(trim(value)) for key, value in data.items() if isinstance(value, str)}
    videos = {name for name in names.values() if name.lower().endswith(tuple(VIDEO_ENDINGS))}
    if name := names.get("video") or (len(videos) == 1 and videos.pop()):
        return name
    raise AdsrayError(f"its data does not name one video. Put the file's name under {NAME_KEY!r}")


def _name_at(address: str) -> str:
    """Label Studio serves files under addresses of its own, and puts a hash before an upload's name."""
    if re.match(r"https?://|/(storage-)?data/(upload|local-files)", address):
        path, _, query = re.sub(r"^https?://[^/]*", "", address).partition("?")
        fields = parse_qs(query)
        [address, *_] = fields.get("d") or fields.get("filepath") or [unquote(path)]
    return uploaded[1] if (uploaded := _UPLOADED.search(address)) else address
