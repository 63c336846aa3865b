import importlib.util

import pytest

NO_DECORD = pytest.mark.skipif(not importlib.util.find_spec("decord"), reason="decord has no wheel here")


@pytest.fixture(params=["pyav", pytest.param("decord", marks=NO_DECORD)])
def reader(request):
    return request.param
