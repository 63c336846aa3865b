import pytest

from adsray.analysis.facts import with_facts
from adsray.core.results import Analysis, Caption, Pacing, Timed
from tests.conftest import ROOT
from tests.export.made_results import STILL, result


def test_pacing():
    tags = [{"story": 0.9, "people": 0.5}, {"people": 0.7, "story": 0.49}, {"end_card": 0.8}]
    ad = result(ends_s=[4, 9, 12], tags=tags, cuts_s=[1.5, 4, 9])
    assert ad.pacing == Pacing(first_cut_s=1.5, mean_shot_s=3, end_card_s=9)
    assert list(ad.seconds_by_tag.items()) == [("people", 9), ("story", 4), ("end_card", 3)]


def test_one_shot_has_no_first_cut_and_a_picture_no_pacing():
    assert (result().pacing.first_cut_s, result().pacing.mean_shot_s) == (None, 5)
    assert STILL.pacing == Pacing()


def test_pacing_counts_from_the_ads_start_even_if_a_scene_starts_before():
    ad = result(ends_s=[6, 10], cuts_s=[1, 3, 4, 9], ad_span=Timed(start_s=3, end_s=9))
    assert ad.pacing == Pacing(first_cut_s=1, mean_shot_s=3, end_card_s=3)
    assert ad.seconds_by_tag == {"story": 3, "end_card": 3}
    assert [shot.part for shot in ad.shots] == ["leader", "leader", "ad", "ad", "tail"]


@pytest.mark.parametrize(
    ("tags", "start_s"),
    [
        ("story story story story", None),
        ("story story End-Card end_card", 2),
        ("end_card story 推广页 story", 2),
    ],
)
def test_the_end_card_is_the_last_run_of_its_scenes(tags, start_s):
    ad = result(ends_s=[1, 2, 3, 4], tags=[{tag: 0.9} for tag in tags.split()])
    assert ad.pacing.end_card_s == start_s


def test_a_scene_goes_by_its_format_or_else_by_what_sets_it_apart():
    tags = [{"people": 0.9, "Product Shot": 0.6}, {"animal": 0.6, "people": 0.9}, {"people": 0.4}]
    scenes = result(ends_s=[1, 2, 3], tags=tags).scenes
    assert [scene.lead_tag for scene in scenes] == ["Product Shot", "animal", None]
    assert [scene.present_tags for scene in scenes[1:]] == [["people", "animal"], []]


def test_each_caption_belongs_to_one_scene():
    shown = [(0, 1, "a"), (1, 1.5, "a"), (1, 3, "b"), (5, 5, "c")]
    ad = result(captions=[Caption(start_s=start, end_s=end, text=text) for start, end, text in shown])
    assert [scene.captions for scene in ad.scenes] == [["a"], ["b", "c"]]


def test_a_result_reads_back_whole_and_so_does_one_of_an_earlier_version():
    assert Analysis.model_validate_json(result().model_dump_json()) == result()
    line = (ROOT / "tests/distributed/version_1/results.jsonl").read_text().splitlines()[0]
    earlier = Analysis.model_validate_json(line)
    assert (earlier.ad_span.span, earlier.pacing) == ((0, 10.5), Pacing())
    assert with_facts(earlier).pacing == Pacing(first_cut_s=4, mean_shot_s=3.5)
