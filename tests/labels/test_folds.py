from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core.errors import AdsrayError
from adsray.labels import assign_folds, read_folds


@pytest.mark.parametrize("names", [("10", "2", "10.0"), ("Fold 2", "fold_1", "2"), ("B", "a", "b")])
def test_folds_are_renumbered_in_order(write, names):
    assert read_folds(write("Video;Fold\nx;{}\ny;{}\nz;{}".format(*names))) == {"x": 1, "y": 0, "z": 1}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,1\nb,1", "at least 2"),
        ("a,1\nb,2\na,2", "row 4: an earlier row gives a another fold"),
        ("a,1\nb,-1", "row 3: '-1' is not a fold"),
        ("a,1\nb,O", "mix numbers and letters: .*'o'"),
        ("a,1\nb,", "row 3: the fold is missing"),
    ],
)
def test_faults(write, rows, message):
    with pytest.raises(AdsrayError, match=message):
        read_folds(write("video,fold\n" + rows))


ads = st.dictionaries(st.integers(0, 60).map(str), st.sets(st.sampled_from("abcde")), min_size=12)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(ads, st.lists(st.sets(st.integers(0, 60).map(str), max_size=3), max_size=3))
def test_groups_stay_together_and_no_fold_is_empty(tags, groups):
    folds = assign_folds(tags, groups)
    assert folds.keys() == tags.keys()
    assert set(folds.values()) == set(range(5))
    assert all(len({folds[video] for video in group if video in folds}) <= 1 for group in groups)
    assert assign_folds(dict(reversed(tags.items())), groups[::-1]) == folds


@settings(derandomize=True, deadline=None, max_examples=50)
@given(ads)
def test_without_groups_sizes_differ_by_one_at_most(tags):
    sizes = Counter(assign_folds(tags, []).values()).values()
    assert max(sizes) - min(sizes) <= 1


def test_a_rare_tag_reaches_every_fold_and_the_seed_matters():
    tags = {str(n): {"rare", "common"} if n % 10 == 0 else {"common"} for n in range(50)}
    folds = assign_folds(tags, [])
    assert sorted(folds[video] for video in tags if "rare" in tags[video]) == [0, 1, 2, 3, 4]
    assert assign_folds(tags, [], seed=1) != folds


def test_groups_chain_through_unlabelled_ads_and_few_groups_make_few_folds():
    folds = assign_folds({video: set() for video in "abc"}, [{"a", "x"}, {"x", "b"}])
    assert folds == {"a": 0, "b": 0, "c": 1}


@pytest.mark.parametrize("videos", ["", "a", "ab"])
def test_one_group_cannot_be_cross_validated(videos):
    with pytest.raises(AdsrayError, match="at least 2"):
        assign_folds({video: set() for video in videos}, [set(videos)])
