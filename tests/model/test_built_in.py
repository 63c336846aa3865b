import shutil

import pytest

import adsray
from adsray.core.errors import UsageError
from adsray.features.pipeline import Pipeline
from adsray.model.folder import BUILT_IN
from adsray.model.model import Model
from tests.conftest import ROOT


def scores_of(tag, analysis):
    return [{each.name: each.score for each in scene.tags}[tag] for scene in analysis.scenes]


def test_it_is_small_and_holds_no_scene():
    assert sum(file.stat().st_size for file in BUILT_IN.iterdir()) <= 5_000_000
    assert Model.load().structure.index.vectors.numel() == 0


def test_its_page_gives_the_figures_of_its_card():
    figures = Model.load().card["out_of_fold"]
    structure, page = figures["structure"], (ROOT / "docs" / "built-in-model.md").read_text()
    for figure in (structure["map"], structure["boundary_f1"], figures["interest"]["spearman"]):
        assert f"{figure:.3f}" in page
    for tag, precision in structure["ap_by_tag"].items():
        assert any(f"`{tag}`" in line and f"{precision:.2f}" in line for line in page.splitlines())


def test_it_needs_no_option_and_a_second_format_decodes_nothing(rendered_ad, tmp_path, monkeypatch):
    folder = tmp_path / "ads"
    folder.mkdir()
    shutil.copy(rendered_ad[0], folder / "b.mp4")
    (folder / "a.mp4").write_bytes(b"")
    (folder / "c.mp4").symlink_to(folder / "gone.mp4")
    empty, analysis, broken_link = adsray.analyze(folder)
    assert (empty.error.code, broken_link.error.code) == ("empty_file", "unavailable")
    assert scores_of("end_card", analysis)[-1] > max(0.5, scores_of("end_card", analysis)[0])
    assert 0 < analysis.interestingness < 1

    monkeypatch.delattr(Pipeline, "decode")
    assert adsray.analyze(folder / "b.mp4", out=tmp_path / "b.vtt") == [analysis]
    assert (tmp_path / "b.vtt").read_text().startswith("WEBVTT")


def test_it_reads_what_the_default_config_extracts(recipe):
    assert Model.load().recipe.keys == recipe.keys


def test_own_tags_are_added_by_their_words(rendered_ad, tmp_path, caplog):
    tags = tmp_path / "tags.txt"
    tags.write_text("slogan\twhite words on a red background\n瓶子\t一瓶饮料\nsubmarine\nEnd Card\n", "utf-8")
    [plain], [tagged] = adsray.analyze(rendered_ad[0]), adsray.analyze(rendered_ad[0], tags=tags)
    assert scores_of("slogan", tagged)[-1] > max(0.5, scores_of("slogan", tagged)[0])
    assert max(scores_of("瓶子", tagged)) > max(0.5, *scores_of("submarine", tagged))
    assert scores_of("end_card", tagged) == scores_of("end_card", plain)
    assert "keeps its own: End Card" in caplog.text


def test_own_tags_need_an_encoder_that_reads_words(trained_project, tmp_path):
    (tmp_path / "tags.txt").write_text("dog\n")
    with pytest.raises(UsageError, match="also reads words"):
        adsray.analyze(
            store=trained_project.store.address, model=trained_project.folder, tags=tmp_path / "tags.txt"
        )
