"""PP-OCR's networks: a detector finds lines of text, and recognisers read them."""

import math
import re
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from adsray.core.arrays import Floats, Pixels
from adsray.core.errors import AdsrayError
from adsray.features.runtime.cpu import compile_for_one_thread, import_openvino

_LEAST_SCORE = 0.7
_UNCLIP_RATIO = 1.6
_WIDTHS = np.array([48, 64, 96, 128, 160, 192, 240, 304, 384, 480, 608, 768, 960, 1216, 1536])
"""Every new shape costs the runtime a compilation, so a line is stretched to the nearest of these."""
_LIKELY_SPACE = 0.15


class Box(NamedTuple):
    corners: Floats
    """[4, 2], clockwise from the top left."""
    score: float

    @property
    def size(self) -> tuple[float, float]:
        first, second, _, last = self.corners.tolist()
        return math.dist(first, second), math.dist(first, last)

    @property
    def thickness(self) -> float:
        return min(self.size)

    @property
    def is_upright(self) -> bool:
        return self.size[1] > 1.5 * self.size[0]

    def share_in(self, other: "Box") -> float:
        shared, _ = cv2.intersectConvexConvex(self.corners, other.corners)
        return shared / max(cv2.contourArea(self.corners), 1)


class Reading(NamedTuple):
    text: str
    chances: Floats
    """Of each character but the spaces."""
    places: Floats
    """Of the same, from 0 at the line's left to 1 at its right."""

    @property
    def confidence(self) -> float:
        return float(self.chances.mean()) if len(self.chances) else 0.0


class Recogniser:
    def __init__(self, file: Path) -> None:
        model, listed = _read_model(file), file.with_suffix(".txt")
        if listed.exists():
            characters = listed.read_text("utf-8-sig", errors="replace")
        elif model.has_rt_info(["framework", "character"]):
            characters = model.get_rt_info(["framework", "character"]).value
        else:
            raise AdsrayError(f"{file} names no alphabet. List it in {listed}, one character a line")
        self.alphabet = ["", *re.split(r"\r?\n", characters.rstrip("\r\n")), " "]
        classes = model.output(0).get_partial_shape()
        if len(classes) != 3 or not classes[2].compatible(import_openvino().Dimension(len(self.alphabet))):
            raise AdsrayError(f"{file} is no PP-OCR recogniser of {len(self.alphabet) - 2} characters")
        self._forward = compile_for_one_thread(model)

    def read(self, line: Pixels, *, height: int, width: float) -> Reading:
        width = int(_WIDTHS[np.abs(np.log(_WIDTHS / width)).argmin()])
        [chances] = self._forward(resized(line, (width, height))[None])
        # Between capitals the model prefers CTC's blank (class 0) to a space (the last) too readily.
        blank, space = chances[:, 0], chances[:, -1]
        blank[(space > _LIKELY_SPACE) & (blank + space > 0.9)] = 0
        best = chances.argmax(1)
        starts = np.flatnonzero(np.diff(best, prepend=-1))
        peaks, classes = np.maximum.reduceat(chances[np.arange(len(best)), best], starts), best[starts]
        text = " ".join("".join(self.alphabet[each] for each in classes).split())
        marks = (classes > 0) & (classes < len(self.alphabet) - 1)
        middles = (starts + np.append(starts[1:], len(best))) / 2 / len(best)
        return Reading(_in_reading_order(text), peaks[marks], middles[marks])


class Ocr:
    """RapidOCR's detector and recogniser, and the recognisers in any other ONNX files."""

    def __init__(self, recognisers: Sequence[str] = ()) -> None:
        cv2.setNumThreads(1)
        bundled = Path(str(files("rapidocr"))) / "models"
        self.others = [Recogniser(Path(file)) for file in recognisers]
        self.recogniser = Recogniser(bundled / "PP-OCRv6_rec_small.onnx")
        self._detect = compile_for_one_thread(_read_model(bundled / "PP-OCRv6_det_small.onnx"))

    def find(self, picture: Pixels, area: int) -> list[Box]:
        """The lines that show when the picture is scaled to about `area` pixels."""
        size = np.array(picture.shape[1::-1])
        small = np.maximum(np.round(size * (area / size.prod()) ** 0.5 / 32), 1).astype(int) * 32
        chances = self._detect(resized(picture, small.tolist())[None])[0, 0]
        likely = (chances > 0.3).astype(np.uint8)
        boxes = []
        for outline in cv2.findContours(likely, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
            left, top, width, height = cv2.boundingRect(outline)
            window = np.s_[top : top + height, left : left + width]
            score = cv2.mean(chances[window], likely[window])[0]
            if min(width, height) >= 2 and max(width, height) >= 4 and score >= _LEAST_SCORE:
                boxes.append(Box((_unclipped(outline) * size / small).astype(np.float32), score))
        return boxes


def _unclipped(outline: Any) -> Floats:
    """The detector marks the core of a line, and this is the whole of it."""
    centre, size, angle = cv2.minAreaRect(outline)
    left, top, width, height = cv2.boundingRect(outline)
    if width * height < 1.2 * (size[0] + 1) * (size[1] + 1):
        centre, size, angle = (left + (width - 1) / 2, top + (height - 1) / 2), (width - 1, height - 1), 0
    sides = np.add(size, 1.0)
    sides += _UNCLIP_RATIO * sides.prod() / sides.sum()
    corners = cv2.boxPoints((centre, sides.tolist(), angle)) + 0.5
    edges = np.roll(corners, -1, 0) - corners
    return np.roll(corners, -np.argmax(edges[:, 0] / np.linalg.norm(edges, axis=1)), 0)


def _in_reading_order(text: str) -> str:
    """A recogniser gives Arabic and Hebrew from left to right, as it sees them."""
    if not any(unicodedata.bidirectional(character) in ("R", "AL") for character in text):
        return text
    return "".join(reversed(re.findall(r"[a-zA-Z\d](?:[a-zA-Z\d :.,/%+-]*[a-zA-Z\d])?|.", text)))


def resized(picture: Pixels, size: Sequence[int]) -> Pixels:
    """Halving first is as smooth as scaling by area, and several times as fast."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        picture = np.asarray(cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2)))
    return np.asarray(cv2.resize(picture, size))


def _read_model(file: Path) -> Any:
    """Changed to take one picture of any size, in RGB bytes with the channel last."""
    openvino = import_openvino()
    try:
        model = openvino.Core().read_model(file)
        model.reshape([1, 3, -1, -1])
    except RuntimeError as error:
        cause = "it is no PP-OCR model in ONNX format" if file.is_file() else "there is no such file"
        raise AdsrayError(f"{file} cannot be loaded: {cause}") from error
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().reverse_channels().convert_element_type().mean(127.5).scale(127.5)
    return steps.build()
