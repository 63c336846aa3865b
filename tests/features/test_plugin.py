"""An encoder from a package outside adsray, which is one file and an entry point."""

import json
import sys

import numpy as np
import pytest
from fastapi.testclient import TestClient

import adsray
from adsray.core.errors import AdsrayError, UsageError
from adsray.features.recipe import Recipe, encoder_class
from adsray.features.store import Store
from adsray.model.model import Model
from adsray.training.config import Config
from tests.media.videos import footage, tone, write_video
from tests.serve.local import local_app

PACKAGE = '''
import numpy as np

from adsray.features.spec import Encoder, Frames


class Motion(Encoder):
    """As S3D does, it takes 32 frames at 16 a second."""

    modality = "picture"
    frames = Frames(rate=16, size=(24, 16))

    def compute(self, video):
        frames = np.stack(video.frames) / 255
        assert frames.shape == (round(16 * video.timeline.duration_s), 16, 24, 3)
        windows = [frames[start : start + 32] for start in range(0, len(frames), 8)]
        return [[*window[0].mean((0, 1)), *window.std(0).mean((0, 1))] for window in windows]


class Loudness(Encoder):
    """As VGGish does, it has steps of its own."""

    modality = "sound"
    needs_sound = True

    def load(self, runtime):
        self.gain = float(self.source or 1)

    def compute(self, video):
        return self.gain * video.sound[: len(video.sound) // 15360 * 15360].reshape(-1, 1, 15360).std(-1)
'''
ENTRY_POINTS = "[adsray.encoders]\nmotion = outside:Motion\nloudness = outside:Loudness\nstray = outside:np\n"


def config_with(**loudness):
    encoders = {"picture": {"kind": "motion"}, "sound": {"kind": "loudness", **loudness}, "text": None}
    return Config().changed({"features.encoders": encoders, "structure.schedule.min_steps": 10})


@pytest.fixture
def installed(tmp_path, monkeypatch):
    (site := tmp_path / "site").mkdir()
    (site / "outside.py").write_text(PACKAGE)
    (record := site / "outside-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: outside\nVersion: 1\n")
    (record / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(site)
    yield record
    encoder_class.cache_clear()
    sys.modules.pop("outside", None)


@pytest.fixture
def videos(tmp_path):
    (folder := tmp_path / "videos").mkdir()
    for seed in range(2):
        pictures = footage(2 * seed, 50) + footage(2 * seed + 1, 50)
        write_video(folder / f"{seed}.mp4", pictures, sound=tone(4, after_s=2))
    return folder


def test_it_is_extracted_trained_on_and_served(installed, videos, tmp_path):
    store, config = tmp_path / "store", config_with()
    first, _ = adsray.extract(videos, store=store, config=config).entries
    ad = Store(store).features(first, Recipe.pin(config.features))
    assert (ad.picture.shape, ad.sound.shape) == ((8, 6), (8, 1))
    assert ad.sound[0] < 0.01 < ad.sound[-1]
    assert np.ptp(ad.picture[:, :3], axis=0).any()

    scenes = [{"segment": [0, 2], "labels": ["quiet"]}, {"segment": [2, 4], "labels": ["loud"]}]
    (labels := tmp_path / "labels.json").write_text(
        json.dumps({f"{n}.mp4": {"annotations": scenes} for n in (0, 1)})
    )
    adsray.train(store=store, labels=labels, config=config, out=tmp_path / "model")
    [expected] = adsray.analyze(videos / "0.mp4", model=tmp_path / "model")
    assert {tag.name for tag in expected.scenes[0].tags} == {"quiet", "loud"}

    with (
        local_app(Model.load(tmp_path / "model")) as app,
        TestClient(app, base_url="http://localhost") as client,
    ):
        answer = client.post("/v1/analyze", files={"file": ("0.mp4", (videos / "0.mp4").read_bytes())})
    assert answer.json() == expected.model_dump(mode="json")

    (installed / "entry_points.txt").unlink()
    encoder_class.cache_clear()
    with pytest.raises(AdsrayError, match=r"^no installed package has an encoder of kind 'motion'"):
        Model.load(tmp_path / "model")


@pytest.mark.usefixtures("installed")
def test_values_that_are_not_finite_are_not_stored(videos, tmp_path):
    failures = adsray.extract(videos, store=tmp_path / "store", config=config_with(source="nan")).failures
    assert [failure.error.code for failure in failures] == ["bad_array"] * 2
    assert [len(list(tmp_path.glob(f"store/features/{kind}-*/*"))) for kind in ("motion", "loudness")] == [
        2,
        0,
    ]


@pytest.mark.usefixtures("installed")
def test_a_broken_encoder_is_named(videos, tmp_path):
    with pytest.raises(AdsrayError, match="the encoder sound cannot be loaded: ValueError"):
        adsray.extract(videos, store=tmp_path / "store", config=config_with(source="no number"))
    for kind, fault in [("stray", "not a subclass of Encoder"), ("absent", "There are: picture")]:
        with pytest.raises(UsageError, match=fault):
            Config().changed({"features.encoders.picture.kind": kind})
