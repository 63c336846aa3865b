import copy
import json
import shutil

import av
import numpy as np
import pytest
import torch

import adsray
from adsray.cli import main
from adsray.core.errors import UsageError
from adsray.core.transcript import HeardWord, Transcript, join_words
from adsray.features.extractors.speech.transcriber import _windows, split_sentences
from adsray.features.extractors.speech.whisper import without_loop
from adsray.features.recipe import FeaturesConfig, Recipe
from adsray.features.runtime import Runtime, hub
from adsray.features.spec import Video
from adsray.features.store import Store
from adsray.media.types import SAMPLE_RATE
from adsray.model.model import Model
from adsray.structure.excerpts import restrict
from adsray.training.config import Config
from tests.speaking import needs_espeak, no_speech, track

SAID = {1: "Good morning, everybody.", 5: "This is the best coffee in the world."}


def test_loading_it_leaves_pytorch_its_threads(recipe):
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        copy.copy(recipe.features["speech"]).load(Runtime(threads=1))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)


def video_with(path, sound):
    with av.open(path, "w") as container:
        picture = container.add_stream("libx264", 2, width=64, height=64)
        audio = container.add_stream("aac", SAMPLE_RATE, layout="mono")
        grey = np.full((64, 64, 3), 128, np.uint8)
        for _ in range(2 * len(sound) // SAMPLE_RATE):
            container.mux(picture.encode(av.VideoFrame.from_ndarray(grey)))
        frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
        frame.sample_rate, frame.pts = SAMPLE_RATE, 0
        container.mux([*audio.encode(frame), *audio.encode(), *picture.encode()])
    return path


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    return video_with(tmp_path_factory.mktemp("talk") / "talk.mp4", track(9, SAID))


@pytest.fixture(scope="module")
def hear(pipeline):
    pipeline.load(["speech"])
    return lambda sound: pipeline._loaded["speech"].compute(Video("", [], sound, {}))


@needs_espeak
def test_times_hold_over_long_silences_and_several_windows(hear):
    lines = [*SAID.values(), "Please call us today.", "We are open every day of the week."] * 3
    said = {3 + 49.5 * at: text for at, text in enumerate(lines)}
    speech = hear(track(600, said))
    assert speech.language == "en"
    assert [line.start_s for line in speech.as_captions()] == pytest.approx(list(said), abs=0.3)
    assert "every day" in speech.as_captions()[-1].text


@pytest.mark.parametrize("seed", range(10))
def test_silence_noise_tones_and_music_give_no_word(hear, seed):
    assert hear(no_speech(seed)) == Transcript(None, [])


@pytest.mark.parametrize("samples", [0, 1, 600])
def test_next_to_no_sound(hear, samples):
    assert hear(np.ones(samples, np.float32)) == Transcript(None, [])


def test_a_loop_ends_at_its_first_turn_and_a_slogan_may_repeat():
    phrase = [7, 8, 9, 10, 11, 12]
    assert without_loop([1, 2, *phrase * 30, 7, 8, 3]) == [1, 2, *phrase]
    assert without_loop([1, *phrase * 3]) == [1, *phrase * 3]
    assert len(without_loop([1, *[5] * 200])) < 6


@pytest.mark.parametrize("seed", range(20))
def test_windows_hold_every_voiced_chunk_once(seed):
    random = np.random.default_rng(seed)
    voice = np.repeat(random.random(random.integers(1, 200)) ** random.random(), 40)
    windows = list(_windows(voice, voice > 0.5, 937))
    chunks = np.concatenate([[], *windows])
    assert all(0 < len(window) <= 937 for window in windows)
    assert (np.diff(chunks) > 0).all()
    assert np.isin(np.flatnonzero(voice > 0.5), chunks).all()


def test_sentences_end_at_stops_and_are_never_long():
    def split(text):
        words = [HeardWord(at / 2, (at + 1) / 2, word, 1) for at, word in enumerate(text.split())]
        return [join_words(word.text for word in each) for each in split_sentences(words)]

    assert split("Ask Dr. Lee. Now! 你 好 。 iPhone 很 好") == [
        "Ask Dr. Lee.",
        "Now!",
        "你好。",
        "iPhone很好",
    ]
    assert max(len(each.split()) for each in split("go " * 60)) <= 16


@needs_espeak
def test_a_store_gains_speech_alone_and_is_null_without_it(talk, tmp_path, monkeypatch):
    store = tmp_path / "store"
    [deaf] = adsray.analyze(talk, store=store, speech=False)
    assert adsray.analyze(store=store) == [deaf]
    assert (deaf.speech, deaf.language, deaf.scenes[0].speech) == (None, None, None)
    assert adsray.search("best coffee", store=store)[0].speech is None
    before = {file: file.stat().st_mtime_ns for file in store.glob("features/*/*")}

    [heard] = adsray.analyze(talk, store=store)
    [added] = set(store.glob("features/*/*")) - set(before)
    assert added.parent.name.startswith("speech-")
    assert before == {file: file.stat().st_mtime_ns for file in before}
    assert heard.language == "en"
    assert [sentence.start_s for sentence in heard.speech] == pytest.approx(list(SAID), abs=0.3)
    assert [scene.tags for scene in heard.scenes] == [scene.tags for scene in deaf.scenes]
    assert "best coffee" in " ".join(adsray.search("best coffee", store=store)[0].speech)

    monkeypatch.setattr(hub, "model_folder", None)
    assert adsray.analyze(store=store) == [heard]
    assert adsray.analyze(store=store, speech=False) == [deaf]


@needs_espeak
def test_a_fixed_language_and_brands_on_the_command_line(talk, tmp_path, capfd):
    (tmp_path / "brands.csv").write_text("video,brand\ntalk.mp4,Acme\n")
    store = str(tmp_path / "store")
    assert main(["analyze", str(talk), "--store", store, "--language", "EN-gb"]) == 0
    capfd.readouterr()
    assert main(["analyze", "--store", store, "--brands", str(tmp_path / "brands.csv")]) == 0
    assert json.loads(capfd.readouterr().out)["speech"][-1]["text"].endswith("in the world.")
    with pytest.raises(UsageError, match="does not know the language 'xx'"):
        adsray.analyze(talk, language="xx")
    with pytest.raises(UsageError, match="not a language's code"):
        adsray.analyze(talk, language="German")


def test_speech_changes_no_other_key_and_no_model_needs_it(recipe, tmp_path):
    folder = shutil.copytree(hub.model_folder(hub.SOUND_MODEL), tmp_path / "whisper")
    others = [
        recipe.with_speech(enabled=False),
        recipe.with_speech(language="de"),
        Recipe.pin(FeaturesConfig(speech={"source": str(folder)})),
    ]
    assert len({each.keys.get("speech") for each in (recipe, *others)}) == 4
    for each in others:
        assert each.required.keys == {name: key for name, key in recipe.keys.items() if name != "speech"}
        assert each.is_met_by(list(recipe.required.keys.values()))


def test_a_store_without_speech_trains_a_model_that_hears(project):
    config = project.config.changed({"features.speech.enabled": True})
    adsray.train(**project.options | {"config": config}, out=project.folder / "model")
    assert "speech" in Model.load(project.folder / "model").recipe.keys
    assert "speech" not in json.loads((project.folder / "model/model.json").read_text())["features"]


@needs_espeak
def test_structuring_reads_speech_as_text(talk, tmp_path):
    config = Config().changed({"features.speech.as_text": True})
    recipe = Recipe.pin(config.features)
    [entry] = adsray.extract(talk, store=tmp_path, config=config).entries
    read = restrict(Store(tmp_path).features(entry, recipe), ["picture", "text"])
    assert len(read.captions) == len(read.text) == 2
    assert "coffee" in read.captions[1].text
    assert {"speech", "speech.text"} < recipe.required.keys.keys()
    with pytest.raises(UsageError, match="as_text"):
        recipe.with_speech(enabled=False)
