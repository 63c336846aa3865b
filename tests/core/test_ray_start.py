import pytest
import ray

from adsray.core.errors import AdsrayError
from adsray.distributed.cluster import ray_running


@pytest.mark.parametrize(("address", "message"), [("local", "did not start"), ("127.0.0.1:1", "cannot join")])
def test_a_start_that_times_out_is_a_message(monkeypatch, address, message):
    def time_out(**options):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setenv("RAY_ADDRESS", address)
    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", time_out)
    with pytest.raises(AdsrayError, match=f"{message}.* timed out"), ray_running():
        pass
