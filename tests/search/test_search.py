import json
import shutil

import pytest

import adsray
from adsray.cli import main
from adsray.core.errors import AdsrayError, UsageError
from adsray.demo.ads import render_ad
from adsray.features.store import Entry
from adsray.search import scenes


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path, monkeypatch):
    if "project" in request.fixturenames:
        monkeypatch.setenv("ADSRAY_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def options(project, trained_project):
    return {"store": project.store.address, "model": trained_project.folder / "model"}


def test_an_example_finds_the_other_scenes_of_its_kind(project, options):
    start_s, end_s = project.labels["ad3.mp4"]["annotations"][1]["segment"]
    hits = adsray.search(like=f"AD3@{(start_s + end_s) / 2}", top=8, **options)
    assert sorted(hit.video for hit in hits) == [f"ad{number}.mp4" for number in range(9) if number != 3]
    assert {hit.tags[0] for hit in hits} == {"product"}
    assert [hit.similarity for hit in hits] == sorted((hit.similarity for hit in hits), reverse=True)
    assert len(adsray.search(like="ad3.mp4@0:01", top=1000, **options)) == 9 * 3 - 1


def test_a_copy_is_listed_once(project, options):
    project.store.record([Entry("/ads/copy.mp4", "copy.mp4", 1, "", "content1")])
    assert len(adsray.search(like="ad1.mp4@0", top=1000, **options)) == 9 * 3 - 1


def test_a_video_without_the_features_is_named_and_passed_over(project, options, caplog):
    project.store.record([Entry("/ads/bare.mp4", "bare.mp4", 1, "", "other-content")])
    assert len(adsray.search(like="ad1.mp4@0", **options)) == 10
    assert "bare.mp4: the store lacks" in caplog.text


@pytest.mark.parametrize(
    ("asked", "error", "message"),
    [
        ({}, UsageError, "one of the two"),
        ({"text": "a", "like": "ad1@0"}, UsageError, "one of the two"),
        ({"text": " "}, UsageError, "no words"),
        ({"text": "a dog"}, UsageError, "reads no words"),
        ({"like": "ad1.mp4"}, UsageError, "VIDEO@SECONDS"),
        ({"like": "ad1.mp4@soon"}, UsageError, "not a time"),
        ({"like": "ad1.mp4@99"}, UsageError, "no scene at 99 s"),
        ({"like": "ad1.mp4@0", "top": 0}, UsageError, "at least 1"),
        ({"like": "ad77.mp4@0"}, AdsrayError, "neither a file nor a video in the store"),
    ],
)
def test_a_wrong_search_names_its_fault(options, asked, error, message):
    with pytest.raises(error, match=message):
        adsray.search(**asked, **options)


def test_an_empty_store_says_how_to_fill_it():
    with pytest.raises(AdsrayError, match="no video to search"):
        adsray.search("a dog")


def test_what_was_analyzed_is_found_with_no_options(rendered_ad, tmp_path, capsys, monkeypatch):
    spot = shutil.copy(rendered_ad[0], tmp_path / "spot.mp4")
    [analysis] = adsray.analyze(spot)
    assert main(["search", "taste", "the", "sparkle", "--top", "1"]) == 0
    hit = json.loads(capsys.readouterr().out)
    assert (hit["source"], hit["end_s"]) == (str(spot), analysis.duration_s)
    assert main(["search", "FIZZO", "--format", "table"]) == 0
    assert "spot.mp4" in capsys.readouterr().out

    other = tmp_path / "other.mp4"
    render_ad(other, seed=1)
    assert {hit.video for hit in adsray.search(like=f"{other}@0")} == {"spot.mp4"}

    split, rows_of = [], scenes.rows_of
    monkeypatch.setattr(scenes, "rows_of", lambda *given: split.append(given[1]) or rows_of(*given))
    [added] = adsray.analyze(other)
    assert {hit.video for hit in adsray.search("a bottle", top=99)} == {"spot.mp4", "other.mp4"}
    assert split == [added.content]

    shutil.copy(other, spot)
    adsray.analyze(spot)
    assert len(adsray.search("a bottle", top=99)) == len(added.scenes)
    assert split == [added.content]
