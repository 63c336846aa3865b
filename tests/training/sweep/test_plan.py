from dataclasses import replace

import numpy as np
import pytest

from adsray.core.errors import AdsrayError, UsageError
from adsray.training.folds import folds_for, split_off_test
from adsray.training.request import Request
from adsray.training.sweep.plan import Plan
from adsray.training.tasks import StructureTask
from tests.made_up import MadeUpProject


def request_of(project):
    return Request.read(labels=project.options["labels"], config=project.config)


@pytest.fixture(scope="module")
def forty(tmp_path_factory):
    """Ads that share no footage."""
    dataset, random = (
        MadeUpProject(tmp_path_factory.mktemp("forty"), ads=40).dataset(),
        np.random.default_rng(0),
    )
    ads = {video: replace(ad, picture=random.normal(size=(20, 200))) for video, ad in dataset.ads.items()}
    return replace(dataset, ads=ads)


def with_footage_of(dataset, cut_down, spot):
    return replace(dataset, ads=dataset.ads | {cut_down: dataset.ads[spot]})


def test_a_holdout_is_the_first_fold_alone(project):
    request = request_of(project)
    plan = Plan.read(request, trials=1, holdout=True)
    [(training, held_out)] = plan.experiment(request, StructureTask(project.dataset()), project.folds).splits
    assert (len(training), held_out) == (6, ["ad0.mp4", "ad3.mp4", "ad6.mp4"])


@pytest.mark.parametrize("written", [0.2, "0.2", ".2", "0,2", "20%", "20 %"])
def test_a_test_share_is_a_fraction_or_a_percentage(project, written):
    assert Plan.read(request_of(project), trials=1, test=written).test == 0.2


@pytest.mark.parametrize("written", [0, "0", "20", "-0.2", "1%", 0.9, float("nan")])
def test_other_numbers_are_refused(project, written):
    with pytest.raises(UsageError, match=r"a share from 0\.05 to 0\.5"):
        Plan.read(request_of(project), trials=1, test=written)


def test_test_ads_are_read_from_a_table(project):
    file = project.write("test.csv", "\ufeffFile name;note\r\nad1.mp4;new\r\nad4.mp4;\r\n")
    assert Plan.read(request_of(project), trials=1, test=file).test == ["ad1.mp4", "ad4.mp4"]


@pytest.mark.parametrize("share", [0.05, 0.15, 0.2, 1 / 3, 0.5])
@pytest.mark.parametrize("seed", range(3))
def test_a_share_is_met_and_shared_footage_stays_on_one_side(forty, share, seed):
    dataset = forty
    for number in range(0, 8, 2):
        dataset = with_footage_of(dataset, f"ad{number}.mp4", f"ad{number + 1}.mp4")
    searched, tested = split_off_test(dataset, share, seed)
    assert sorted([*searched.ads, *tested.ads]) == sorted(dataset.ads)
    assert abs(len(tested.ads) - 40 * share) <= 1
    assert all((f"ad{n}.mp4" in tested.ads) == (f"ad{n + 1}.mp4" in tested.ads) for n in range(0, 8, 2))
    for part in (
        searched.tiled,
        searched.labels.scenes,
        searched.labels.ratings,
        folds_for(searched, None, 0),
    ):
        assert part.keys() == searched.ads.keys()


def test_named_test_ads_are_taken_and_shared_footage_is_pointed_out(forty, capsys):
    _, tested = split_off_test(with_footage_of(forty, "ad1.mp4", "ad2.mp4"), ["ad1", "AD3.mp4"], 0)
    assert list(tested.ads) == ["ad1.mp4", "ad3.mp4"]
    assert "ad1.mp4 and ad2.mp4" in capsys.readouterr().err


def test_mistakes_in_the_test_ads_are_named(forty):
    with pytest.raises(AdsrayError, match=r"other\.mp4: in --test, but not among"):
        split_off_test(forty, ["ad1.mp4", "other.mp4"], 0)
    with pytest.raises(AdsrayError, match="leaves none to train on"):
        split_off_test(forty, list(forty.ads), 0)
    copy = forty.entries["ad1.mp4"]._replace(content=forty.entries["ad2.mp4"].content)
    with pytest.raises(AdsrayError, match=r"ad1\.mp4 = ad2\.mp4"):
        split_off_test(replace(forty, entries=forty.entries | {"ad1.mp4": copy}), ["ad1.mp4"], 0)
