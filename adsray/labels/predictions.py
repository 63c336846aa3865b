"""Predicted scenes and interestingness, from adsray's own results, a challenge submission or a table."""

from collections.abc import Iterator
from typing import Any

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address
from adsray.core.time import Span
from adsray.labels.challenge import check_scene_count, parse_submission
from adsray.labels.files import at, decode, json_values, looks_like_json, read_file
from adsray.labels.ratings import SCORE, read_scores
from adsray.labels.sheets import is_workbook
from adsray.labels.table import Column
from adsray.labels.types import PredictedScene, Rating

# A sweep's table has the true score beside the predicted one, so `score` comes last.
PREDICTED = Column("predicted", "prediction predictedscore confidence", f"{SCORE.name} {SCORE.synonyms}")


def read_predictions(address: Address) -> dict[str, list[PredictedScene]]:
    """Each video's scenes. A video that could not be analysed has none."""
    content = read_file(address)
    videos: dict[str, list[PredictedScene]] = {}
    with at(address):
        for line, value in json_values(decode(content)):
            for video, scenes in _parse(line, value):
                if video in videos:
                    raise AdsrayError(f"line {line}: {video} has a second result. Keep one")
                videos[video] = scenes
        if not videos:
            raise AdsrayError("holds no predictions")
    return videos


def read_predicted_ratings(address: Address) -> dict[str, list[Rating]]:
    """The scores of each whole ad and its spans. A video that could not be analysed is left out."""
    content = read_file(address)
    with at(address):
        if not is_workbook(content) and looks_like_json(text := decode(content)):
            return _ratings_in_results(text)
    return read_scores(address, PREDICTED)


def _ratings_in_results(text: str) -> dict[str, list[Rating]]:
    videos: dict[str, list[Rating]] = {}
    for line, value in json_values(text):
        with at(f"line {line}"):
            for result in map(_validated, value if isinstance(value, list) else [value]):
                if result.video in videos:
                    raise AdsrayError(f"{result.video} has a second result. Keep one")
                if isinstance(result, Analysis):
                    videos[result.video] = _ratings_in(result)
    return videos


def _ratings_in(analysis: Analysis) -> list[Rating]:
    if analysis.interestingness is None:
        raise AdsrayError(f"{analysis.video} has no interestingness: its model has no such part")
    scored = [
        (None, analysis.interestingness),
        *((scene.span, scene.interestingness) for scene in analysis.scenes),
        *((shot.span, shot.interestingness) for shot in analysis.shots),
        (Span(0, analysis.duration_s), analysis.interestingness),
    ]
    return [Rating(span, score) for span, score in scored if score is not None]


def _parse(line: int, value: Any) -> Iterator[tuple[str, list[PredictedScene]]]:
    if isinstance(value, list):
        for number, result in enumerate(value, 1):
            with at(f"result {number}"):
                yield _result(result)
    elif isinstance(value, dict) and not isinstance(value.get("video", {}), dict):
        with at(f"line {line}"):
            yield _result(value)
    else:
        yield from parse_submission(value).items()


def _result(value: Any) -> tuple[str, list[PredictedScene]]:
    result = _validated(value)
    scenes = result.scenes if isinstance(result, Analysis) else []
    check_scene_count(len(scenes))
    return result.video, [PredictedScene.of(scene) for scene in scenes]


def _validated(value: Any) -> Analysis | Failure:
    return (Failure if isinstance(value, dict) and value.get("error") else Analysis).model_validate(value)
