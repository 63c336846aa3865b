import shutil

import pytest

from adsray.analysis.analyzer import analyze_ad
from adsray.core.errors import AdsrayError
from adsray.distributed.analyze import analyze_on_ray
from adsray.features.store import Entry, Store
from adsray.model.model import Model

pytestmark = pytest.mark.usefixtures("embedded_ray")


def test_actors_give_the_local_results_in_the_entries_order(trained_project):
    store, model = trained_project.store, Model.load(trained_project.folder / "model")
    stored = store.videos()
    local = {e.content: analyze_ad(e.name, store.features(e, model.recipe), model).scenes for e in stored}
    entries = [entry._replace(name=f"{copy}/{entry.name}") for copy in range(5) for entry in stored]
    entries.insert(20, Entry("/ads/gone.mp4", "gone.mp4", 1, "", "absent"))

    results = list(analyze_on_ray(entries, store, model, {}))

    assert [result.video for result in results] == [entry.name for entry in entries]
    assert results.pop(20).error.code == "missing_features"
    del entries[20]
    assert [(result.source, result.scenes) for result in results] == [
        (entry.address, local[entry.content]) for entry in entries
    ]
    assert list(analyze_on_ray([], store, model, {})) == []


def test_a_store_that_workers_cannot_see_ends_the_run_with_advice(trained_project, tmp_path):
    store = Store(tmp_path / "store", create=True)
    shutil.rmtree(tmp_path / "store")
    model = Model.load(trained_project.folder / "model")
    with pytest.raises(AdsrayError, match="keep the store in a bucket"):
        list(analyze_on_ray(trained_project.store.videos(), store, model, {}))
