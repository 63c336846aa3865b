import numpy as np
import pytest

from adsray.core.errors import AdsrayError
from adsray.training.folds import ads_sharing_footage, folds_for


def test_listed_folds_must_cover_the_labelled_ads_and_keep_copies_together(project):
    project.add_ad("copy.mp4", seed=0)
    project.labels["copy.mp4"] = project.labels["ad0.mp4"]
    project.save_labels()
    dataset = project.dataset()
    with pytest.raises(AdsrayError, match=r"no fold for these labelled ads:\n  - copy\.mp4"):
        folds_for(dataset, project.folds, seed=0)
    with pytest.raises(AdsrayError, match=r"ad0\.mp4 = copy\.mp4"):
        folds_for(dataset, project.folds | {"copy.mp4": 1}, seed=0)
    assigned = folds_for(dataset, None, seed=0)
    assert (assigned["copy.mp4"], len(set(assigned.values()))) == (assigned["ad0.mp4"], 5)


def test_a_cut_down_shares_footage_and_a_common_logo_does_not():
    random = np.random.default_rng(0)
    logo = random.normal(size=(2, 256))
    ads = {f"ad{n}": np.vstack([random.normal(size=(60, 256)), logo]) for n in range(6)}
    ads["short"] = ads["ad2"][20:45] + 0.1 * random.normal(size=(25, 256))
    assert set(map(frozenset, ads_sharing_footage(ads))) == {frozenset({"ad2", "short"})}


def test_shared_footage_is_found_among_hundreds_of_ads():
    random = np.random.default_rng(0)
    ads = {f"ad{n}": random.normal(size=(random.integers(1, 30), 256)) for n in range(300)}
    ads["ad299"] = ads["ad7"]
    assert set(map(frozenset, ads_sharing_footage(ads))) == {frozenset({"ad7", "ad299"})}
