"""Predicted scenes and interestingness, from adsray's own results, a challenge submission or a table."""

from collections.abc import Iterator
from typing import Any, TypeVar

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels.challenge import parse_submission
from adsray.labels.files import at, is_json, json_values, reading
from adsray.labels.mediaeval import to_number
from adsray.labels.ratings import SCORE, read_scores
from adsray.labels.table import ERROR, VIDEO, Column, has_columns, read_table
from adsray.labels.times import END, START, spans_of
from adsray.labels.types import PredictedScene, Rating, check_scene_count

# A sweep's table has the true score beside the predicted one, and adsray's table of scenes a confidence.
PREDICTED = Column(
    "predicted",
    f"prediction predictedscore | interestingness | confidence | score {SCORE.synonyms}",
    SCORE.vague,
)
_CONFIDENCE = Column("confidence")
_TAG_PREFIX = "score_"

T = TypeVar("T")


def read_predictions(address: Address) -> dict[str, list[PredictedScene]]:
    """Each video's scenes. A video that could not be analysed has none."""
    with reading(address) as content:
        if not content.strip():
            raise AdsrayError("holds no predictions")
        videos = _each_once(_scenes_in_json(content)) if is_json(content) else _scenes_in_table(content)
        for video, scenes in videos.items():
            with at(video):
                check_scene_count(len(scenes))
    return videos


def read_predicted_ratings(address: Address) -> dict[str, list[Rating]]:
    """The scores of each whole ad and its spans. A video that could not be analysed is left out."""
    with reading(address) as content:
        if is_json(content):
            results = (pair for line, value in json_values(content) for pair in _results(line, value))
            return _each_once((n, r.video, _ratings_in(n, r)) for n, r in results if isinstance(r, Analysis))
    return read_scores(address, PREDICTED)


def holds_predicted_ratings(address: Address) -> bool:
    """Whether a program wrote it: a result, a table of results, or one with a column of predictions."""
    with reading(address) as content:
        return is_json(content) or any(has_columns(content, [mark]) for mark in (ERROR, Column("predicted")))


def _each_once(found: Iterator[tuple[int, str, T]]) -> dict[str, T]:
    videos: dict[str, T] = {}
    for line, video, value in found:
        if video in videos:
            raise AdsrayError(f"line {line}: {video} has a second result. Keep one")
        videos[video] = value
    return videos


def _results(line: int, value: Any) -> Iterator[tuple[int, Analysis | Failure]]:
    for each in value if isinstance(value, list) else [value]:
        with at(f"line {line}"):
            yield (
                line,
                (Failure if isinstance(each, dict) and each.get("error") else Analysis).model_validate(each),
            )


def _scenes_in_json(content: bytes) -> Iterator[tuple[int, str, list[PredictedScene]]]:
    for line, value in json_values(content):
        if isinstance(value, dict) and isinstance(value.get("video", {}), dict):
            yield from ((line, video, scenes) for video, scenes in parse_submission(value).items())
            continue
        for _, result in _results(line, value):
            yield line, result.video, [PredictedScene.of(scene) for scene in getattr(result, "scenes", [])]


def _scenes_in_table(content: bytes) -> dict[str, list[PredictedScene]]:
    """As `analyze --format csv` writes them, with a column of scores for each tag."""
    table = read_table(content, (VIDEO, START, END, _CONFIDENCE))
    headings = enumerate(map(str, table.header))
    tags = {place: name.removeprefix(_TAG_PREFIX) for place, name in headings if name.startswith(_TAG_PREFIX)}
    if table.rows and not tags:
        raise AdsrayError(f"has no column of a tag's scores, such as {_TAG_PREFIX}story")
    videos: dict[str, list[PredictedScene]] = {video: [] for video in table.failed}
    for row, video, span in spans_of(table):
        with at(row.place):
            confidence = to_number(row.need(_CONFIDENCE))
            scores = {
                tag: to_number(row.line[n]) * confidence for n, tag in tags.items() if row.line[n] != ""
            }
        videos.setdefault(video, []).append(PredictedScene(span or Span(0, 0), confidence, scores))
    return videos


def _ratings_in(line: int, analysis: Analysis) -> list[Rating]:
    if analysis.interestingness is None:
        raise AdsrayError(f"line {line}: {analysis.video} has no interestingness: its model has no such part")
    scored = [
        (None, analysis.interestingness),
        *((scene.span, scene.interestingness) for scene in analysis.scenes),
        *((shot.span, shot.interestingness) for shot in analysis.shots),
        (Span(0, analysis.duration_s), analysis.interestingness),
    ]
    return [Rating(span, score) for span, score in scored if score is not None]
