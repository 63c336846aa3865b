import pytest

from adsray.distributed.cluster import environment, ray_running


@pytest.fixture(scope="package")
def embedded_ray():
    with environment(RAY_ADDRESS="local", RAY_OVERRIDE_RESOURCES='{"CPU": 2, "GPU": 0}'), ray_running():
        yield
