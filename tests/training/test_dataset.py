import pytest

from adsray.core.errors import AdsrayError
from adsray.features.store import Entry


def test_a_labelled_ad_that_is_missing_or_failed_stops_training_unless_skipped(project, capsys):
    project.labels["lost.mp4"] = project.labels["ad0.mp4"]
    project.save_labels()
    project.store.record([Entry("/ads/ad1.mp4", "ad1.mp4", 1, "", None, "truncated", "it is cut off")])
    with pytest.raises(AdsrayError, match=r"ad1.mp4: it is cut off\n  - lost.mp4: no such video"):
        project.dataset()
    assert len(project.dataset(skip_missing=True).tiled) == 8
    assert "lost.mp4" in capsys.readouterr().err


def test_an_unlabelled_ad_never_stops_it(project):
    project.store.record([Entry("/ads/other.mp4", "other.mp4", 0, "", None, "empty_file", "it is empty")])
    assert list(project.dataset().ads) == list(project.labels)


def test_labels_past_the_end_are_listed_with_their_places(project):
    project.labels["ad2.mp4"]["annotations"][2]["segment"] = [30, 40]
    project.save_labels()
    project.write("interest.csv", "video,start_s,end_s,score\nad3.mp4,0,99,1\nad4.mp4,0,1,2\n")
    with pytest.raises(AdsrayError, match=r"(?s)ad2.mp4: scene 3 \(30 to 40 s\).*ad3.mp4: 0 to 99 s"):
        project.dataset()


def test_two_files_may_spell_an_ad_differently(project):
    project.write("interest.csv", "video,score\nAD3,1\nads\\ad4.mp4,2\n")
    assert list(project.dataset().labels.ratings) == ["ad3.mp4", "ad4.mp4"]
