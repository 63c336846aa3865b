import pytest
from optuna.distributions import FloatDistribution, IntDistribution

from adsray.core.errors import UsageError
from adsray.training.config import Config, load_config
from adsray.training.sweep.space import load_space


@pytest.fixture
def file(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "file.yaml").write_text(text, encoding)
        return tmp_path / "file.yaml"

    return write


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ["structure:\r\n  schedule: {learning_rate: 1e-5}", "structure.schedule.learning_rate: 1e-5"]
)
def test_a_file_changes_what_it_names_and_nothing_else(file, text, encoding):
    schedule = load_config(file(text, encoding)).structure.schedule
    assert schedule == Config().structure.schedule.model_copy(update={"learning_rate": 1e-5})


def test_a_file_can_start_from_a_preset(file):
    config = load_config(file("preset: paper\nengine: {workers: 2}"))
    assert config.structure == load_config("paper").structure != load_config("default").structure
    assert config.engine.workers == 2


def test_encoders_are_added_and_removed_by_name(file):
    config = load_config(file("features: {encoders: {sound: null, dino: {kind: picture, source: a/b}}}"))
    assert list(config.features.encoders) == ["picture", "text", "dino"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("engine: {worker: 2}", "engine.worker is not a setting. There are: workers, zero_stage"),
        ("engine: {workers: 0}", r"engine.workers: .* greater than 0 \(got 0\)"),
        ("engine: {workers: 1}\nengine: {workers: 2}", "duplicate key"),
        ("features: {encoders: {picture: null}}", "needs a fused encoder"),
        ("engine: {workers: 1}\nengine.workers: 2", "engine.workers is set twice"),
        ("features.encoders: {audio: null}", "no encoder 'audio' to remove"),
        ("preset: fast", "fast is not a preset"),
        ("- a list", "must hold"),
    ],
)
def test_mistakes_are_named(file, text, message):
    with pytest.raises(UsageError, match=message):
        load_config(file(text))


def test_the_default_space_covers_fusion_bmn_and_retrieval():
    space = load_space(None, Config())
    assert {"fusion", "bmn"} <= {path.split(".")[1] for path in space}
    assert "structure.decoding.retrieval_weight" in space


@pytest.mark.parametrize("changes", [{}, {"structure.fusion.bert": "a/b"}])
def test_the_paper_has_a_space_of_its_own(changes):
    space = load_space(None, load_config("paper").changed(changes))
    assert 256 in space["structure.fusion.width"].choices
    assert {path.split(".")[1] for path in space if path.startswith("interest")} == {"video"}


def test_a_local_encoder_is_found_from_any_folder(file, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    encoders = load_config(
        file("features.encoders: {picture.source: mine, sound.kind: mfcc}")
    ).features.encoders
    assert (encoders["picture"].source, encoders["sound"].source) == (str(tmp_path / "mine"), "")


def test_a_range_takes_the_type_of_its_setting(file):
    text = (
        "structure.decoding.retrieval_weight: {low: 0, high: 1}\nstructure.schedule.epochs: {low: 1, high: 9}"
    )
    assert list(load_space(file(text), Config()).values()) == [FloatDistribution(0, 1), IntDistribution(1, 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("structure.decoding.retrieval_weight: {low: 0, high: 2}", "less than or equal to 1"),
        ("structure.decoding.retrieval_weight: {low: 0, high: 1, log: true}", "needs a > 0"),
        ("structure.decoding.retrieval_weight: [0, 1]", "Write {choices"),
        ("structure.fusion.width: {low: 8, high: 64}", "multiple of 4"),
        ("structure.nothing: {choices: [1]}", "is not a setting"),
        ("engine.workers: {choices: [1, 2]}", "below `structure` or `interest`"),
    ],
)
def test_mistakes_in_a_space_are_named(file, text, message):
    with pytest.raises(UsageError, match=message):
        load_space(file(text), Config())


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_config_is_written_so_that_it_reads_back(file, preset):
    config = load_config(preset).changed({"features.encoders.text": None, "structure.cues.joint_noise": 1e-5})
    assert load_config(file(config.to_yaml())) == config
