import pytest

from tests.structure.ads import SMALL_PAPER, train


@pytest.fixture(scope="session")
def default():
    return train(steps=80)


@pytest.fixture(scope="session")
def paper():
    return train(SMALL_PAPER, preset="paper", steps=100)


@pytest.fixture(params=["default", "paper"])
def model(request):
    return request.getfixturevalue(request.param)
