"""Predicted scenes, from a challenge submission or from adsray's own results."""

from collections.abc import Iterator
from typing import Any

from adsray.core.errors import AdsrayError
from adsray.core.results import Analysis, Failure
from adsray.core.storage import Address
from adsray.labels.challenge import check_scene_count, parse_submission
from adsray.labels.files import at, decode, json_values, read_file
from adsray.labels.types import PredictedScene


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
    if isinstance(value, dict) and value.get("error"):
        return Failure.model_validate(value).video, []
    analysis = Analysis.model_validate(value)
    check_scene_count(len(analysis.scenes))
    return analysis.video, [PredictedScene.of(scene) for scene in analysis.scenes]
