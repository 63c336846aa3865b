"""RapidOCR's two PP-OCR models: one finds lines of text, the other reads them."""

import functools
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import cv2
import numpy as np
from rapidocr.ch_ppocr_det.utils import DBPostProcess
from rapidocr.ch_ppocr_rec.utils import CTCLabelDecode

from adsray.core.arrays import Floats, Pixels
from adsray.features.runtime.cpu import Forward, compile_for_one_thread, import_openvino

FINDING_AREA = 480 * 288
_LINE_HEIGHT = 48
_LONGEST_LINE = 1536
_NARROWING = 0.75
"""Ads set their type wide. Narrowed, it is read faster and loses fewer of its spaces."""
_LIKELY_SPACE = 0.15


class Ocr:
    def __init__(self, recognisers: Sequence[str] = ()) -> None:
        self._finder = _read_model("PP-OCRv6_det_small.onnx")
        reader = _read_model("PP-OCRv6_rec_small.onnx")
        self._to_text = CTCLabelDecode(reader.get_rt_info()["framework"]["character"].value.splitlines())
        self._to_boxes = DBPostProcess(box_thresh=0.5, unclip_ratio=1.6, use_dilation=True)
        self._finder_for = functools.lru_cache(maxsize=8)(self._compile_finder)
        self._read = compile_for_one_thread(reader)

    def find_lines(self, small: Pixels, full_shape: tuple[int, ...]) -> Floats:
        """Corners [lines, 4, 2], clockwise from the top left, in a picture of `full_shape`."""
        chances = self._finder_for(small.shape)(small[None])
        corners, _ = self._to_boxes(chances, (full_shape[0], full_shape[1]))
        return np.asarray(corners, np.float32).reshape(-1, 4, 2)

    def read_line(self, line: Pixels) -> tuple[str, float]:
        """The text, and the model's confidence in it."""
        height, width = line.shape[:2]
        width = min(max(round(width * _NARROWING * _LINE_HEIGHT / height), 8), _LONGEST_LINE)
        # Every new shape costs the runtime a compilation, so widths come in steps.
        padded = np.full((1, _LINE_HEIGHT, -(-width // 32) * 32, 3), 128, np.uint8)
        padded[0, :, :width] = cv2.resize(line, (width, _LINE_HEIGHT))
        [(text, confidence)], _ = self._to_text(_with_faint_spaces(self._read(padded)))
        return text.strip(), confidence

    def _compile_finder(self, shape: tuple[int, ...]) -> Forward:
        """For one shape it runs a quarter faster, and ads come in few shapes."""
        self._finder.reshape([1, *shape])
        return compile_for_one_thread(self._finder.clone())


def _with_faint_spaces(chances: Floats) -> Floats:
    """Between capitals the model prefers "nothing" (class 0) to a space (the last class) too readily."""
    nothing, space = chances[..., 0], chances[..., -1]
    faint = (space > _LIKELY_SPACE) & (nothing + space > 0.9)
    space[faint] += nothing[faint]
    nothing[faint] = 0
    return chances


def shrink_for_finding(picture: Pixels) -> Pixels:
    height, width = picture.shape[:2]
    scale = (FINDING_AREA / (height * width)) ** 0.5
    size = [max(round(side * scale / 32), 1) * 32 for side in (width, height)]
    interpolation = cv2.INTER_AREA if scale < 0.5 else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(picture, size, interpolation=interpolation))


def _read_model(name: str) -> Any:
    """A model from RapidOCR's wheel, changed to take RGB bytes with the channel last."""
    openvino = import_openvino()
    model = openvino.Core().read_model(str(files("rapidocr") / "models" / name))
    steps = openvino.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    steps.input().preprocess().reverse_channels().convert_element_type().mean(127.5).scale(127.5)
    return steps.build()
