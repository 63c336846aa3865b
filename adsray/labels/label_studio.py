"""Label Studio's exports of a video project, as JSON or JSON-MIN."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import pairwise
from statistics import median_low
from typing import Any
from urllib.parse import parse_qs, unquote

from pydantic import BaseModel, ConfigDict, Field

from adsray.core.errors import AdsrayError, bulleted
from adsray.core.time import CLIP_S, Span
from adsray.labels.files import at, trim
from adsray.labels.times import FPS, checked_span, frames_per_second
from adsray.labels.types import MAX_OVERLAP_S, MAX_SCENES_PER_VIDEO, LabelledScene, check_scene_count
from adsray.media.inputs import VIDEO_ENDINGS

NAME_KEY = "video_name"
"""Where adsray's own tasks keep the video's path below the INPUT."""
MAX_RANGES_PER_VIDEO = 5 * MAX_SCENES_PER_VIDEO
SAME_EDGE_S = CLIP_S
"""Edges drawn by hand seldom meet on one frame."""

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
    def precedence(self) -> tuple[bool, float]:
        saved_at = self.updated_at or self.created_at
        return bool(self.ground_truth), saved_at.timestamp() if saved_at else 0


class _Task(_Model):
    data: dict[str, Any]
    annotations: list[_Annotation] | None = None


def is_export(document: Any) -> bool:
    tasks = document if isinstance(document, list) else [document]
    return any(isinstance(task, dict) and (_is_whole(task) or "annotation_id" in task) for task in tasks)


def parse_export(document: Any) -> dict[str, list[LabelledScene]]:
    """The scenes of each video that someone has labelled. Predictions, drafts and skips are no labels."""
    drawn: dict[str, list[tuple[_Annotation, list[LabelledScene]]]] = defaultdict(list)
    for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
        with at(f"task {number}"):
            task = _Task.model_validate(_as_whole(entry))
            video = _video(task.data)
        with at(f"task {number} ({video})"):
            kept = [each for each in task.annotations or [] if not each.was_cancelled]
            drawn[video] += [
                (each, ranges) for each in kept if (ranges := [*_ranges(each, task.data, video)])
            ]
    if not any(drawn.values()):
        raise AdsrayError("no task has a submitted annotation with ranges. Submit them in Label Studio first")
    if skipped := [video for video, found in drawn.items() if not found]:
        logger.warning("These tasks have no submitted ranges, and are left out:%s", bulleted(skipped, most=5))
    if several := [video for video, found in drawn.items() if len(found) > 1]:
        message = "These have several annotations. The ground truth counts, or else the last one saved:%s"
        logger.warning(message, bulleted(several, most=5))
    videos = {}
    for video, found in drawn.items():
        if found:
            with at(video):
                videos[video] = scenes_of_ranges(max(reversed(found), key=lambda pair: pair[0].precedence)[1])
    return videos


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


def scenes_of_ranges(ranges: Sequence[LabelledScene]) -> list[LabelledScene]:
    """Ranges that follow one another are scenes as they are. Otherwise each edge starts a scene."""
    if len(ranges) > MAX_RANGES_PER_VIDEO:
        raise AdsrayError(f"has {len(ranges)} ranges, and the limit for a video is {MAX_RANGES_PER_VIDEO}")
    spans = sorted({each.span for each in ranges})
    if all(_follows(*pair) for pair in pairwise(spans)):
        return list(ranges)
    edges = _edges(spans)
    check_scene_count(len(edges) - 1)
    edge_at = {time_s: number for number, times_s in enumerate(edges) for time_s in times_s}
    tags: dict[int, dict[str, None]] = {}
    for span, names in ranges:
        for scene in range(edge_at[span.start_s], edge_at[span.end_s]):
            tags.setdefault(scene, {}).update(dict.fromkeys(names))
    pieces = [Span(*ends) for ends in pairwise(map(median_low, edges))]
    return [LabelledScene(pieces[scene], tuple(tags[scene])) for scene in sorted(tags)]


def _follows(first: Span, second: Span) -> bool:
    overlap_s = first.end_s - second.start_s
    return overlap_s <= min(MAX_OVERLAP_S, first.duration_s / 2, second.duration_s / 2)


def _edges(spans: Sequence[Span]) -> list[list[float]]:
    """The times that stand for each edge. The two ends of a range are never one edge, however short it is."""
    latest_start_s = {span.end_s: span.start_s for span in spans}
    edges: list[list[float]] = []
    for time_s in sorted({time_s for span in spans for time_s in span}):
        if edges and time_s - edges[-1][0] <= SAME_EDGE_S and latest_start_s.get(time_s, -1) < edges[-1][0]:
            edges[-1].append(time_s)
        else:
            edges.append([time_s])
    return edges
