import pytest

from adsray.analysis.pacing import Pacing, pacing_of
from adsray.core.results import Caption
from tests.export.made_results import result


def test_pacing():
    tags = [{"story": 0.9, "people": 0.5}, {"people": 0.7, "story": 0.49}, {"end_card": 0.8}]
    pacing = pacing_of(result(ends_s=[4, 9, 12], tags=tags, cuts_s=[1.5, 4, 9]))
    assert pacing == Pacing(1.5, 3, 9, {"people": 9, "story": 4, "end_card": 3})
    assert list(pacing.seconds_by_tag) == ["people", "story", "end_card"]


def test_one_shot_has_no_first_cut():
    assert pacing_of(result())[:2] == (None, 5)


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
    assert pacing_of(ad).end_card_s == start_s


def test_each_caption_belongs_to_one_scene():
    shown = [(0, 1, "a"), (1, 1.5, "a"), (1, 3, "b"), (5, 5, "c")]
    ad = result(captions=[Caption(start_s=start, end_s=end, text=text) for start, end, text in shown])
    assert [ad.captions_in(scene) for scene in ad.scenes] == [["a"], ["b", "c"]]
