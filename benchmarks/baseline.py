"""The usual way to get adsray's features: each library at its defaults, on a picture every 0.5 s.

    pip install scenedetect onnxruntime
    python benchmarks/baseline.py [--tuned] VIDEO...

It prints the seconds of work after the models have loaded. `--tuned` takes the two savings that anyone
would try first: bfloat16 on a CPU that has it, and OCR on pictures of 640 pixels.
"""

import argparse
import json
import time

import av
import numpy as np
import torch
import transformers
from rapidocr import RapidOCR
from scenedetect import AdaptiveDetector, detect

from adsray.features.runtime.hub import PICTURE_MODEL, SOUND_MODEL, TEXT_MODEL, load_model, model_folder
from adsray.media.types import SAMPLE_RATE


class Baseline:
    def __init__(self, tuned: bool) -> None:
        has_bf16 = torch.cpu.get_capabilities().get("avx512_bf16")
        self.dtype = torch.bfloat16 if tuned and has_bf16 else torch.float32
        self.siglip = load_model(PICTURE_MODEL).vision_model.to(self.dtype)
        self.whisper = load_model(SOUND_MODEL).encoder.to(self.dtype)
        self.bert = load_model(TEXT_MODEL).to(self.dtype)
        self.pixels = transformers.SiglipImageProcessorPil.from_pretrained(model_folder(PICTURE_MODEL))
        self.mels = transformers.WhisperFeatureExtractor.from_pretrained(model_folder(SOUND_MODEL))
        self.tokens = transformers.AutoTokenizer.from_pretrained(model_folder(TEXT_MODEL))
        small = {"Global.max_side_len": 640, "Global.use_cls": False}
        small |= {"Det.limit_type": "max", "Det.limit_side_len": 480}
        self.ocr = RapidOCR(params={"Global.log_level": "error"} | (small if tuned else {}))

    @torch.inference_mode()
    def extract(self, video: str) -> None:
        detect(video, AdaptiveDetector())
        pictures = read_pictures(video)
        for batch in self.pixels(pictures, return_tensors="pt").pixel_values.split(8):
            self.siglip(batch.to(self.dtype))
        lines = {line for picture in pictures for line in self.ocr(np.flip(picture, 2).copy()).txts or ()}
        if lines:
            self.bert(**self.tokens(sorted(lines), padding=True, truncation=True, return_tensors="pt"))
        for window in torch.tensor(read_sound(video)).split(30 * SAMPLE_RATE):
            mels = self.mels(window.numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
            self.whisper(mels.input_features.to(self.dtype))


def read_pictures(video: str) -> list[np.ndarray]:
    pictures: list[np.ndarray] = []
    with av.open(video) as container:
        container.streams.video[0].thread_type = "AUTO"
        for frame in container.decode(video=0):
            if frame.time >= (len(pictures) + 0.5) / 2:
                pictures.append(frame.to_ndarray(format="rgb24"))
    return pictures


def read_sound(video: str) -> np.ndarray:
    pieces, mono = [np.zeros(1, np.float32)], av.AudioResampler("flt", "mono", SAMPLE_RATE)
    with av.open(video) as container:
        for frame in container.decode(audio=0) if container.streams.audio else ():
            pieces += [piece.to_ndarray().ravel() for piece in mono.resample(frame)]
    return np.concatenate(pieces)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("videos", nargs="+")
    parser.add_argument("--tuned", action="store_true")
    given = parser.parse_args()
    baseline = Baseline(given.tuned)
    started = time.perf_counter()
    for each in given.videos:
        baseline.extract(each)
    print(json.dumps({"work_s": time.perf_counter() - started}))
