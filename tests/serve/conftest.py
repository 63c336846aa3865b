from contextlib import ExitStack, closing

import pytest
from fastapi.testclient import TestClient

from adsray.distributed.serve import Settings
from adsray.serving.app import create_app
from adsray.serving.decoding import DecoderPool
from tests.media.videos import footage, write_video
from tests.serve.local import LocalBackend, result_in_python, tiny_model


@pytest.fixture(scope="package")
def model(trained_project, tmp_path_factory):
    return tiny_model(trained_project, tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="package")
def video(tmp_path_factory):
    """Two shots, of 3 s in all."""
    return write_video(tmp_path_factory.mktemp("video") / "spot.mp4", footage(0, 40) + footage(1, 35))


@pytest.fixture(scope="package")
def decoding():
    with closing(DecoderPool(threads=2)) as started:
        yield started


@pytest.fixture(scope="package")
def backend(model, decoding):
    with closing(LocalBackend(model, decoding.decode)) as started:
        yield started


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def client_for(backend):
    """Clients of the app with other settings, on the same decoders and encoders."""
    with ExitStack() as stack:

        def connect(key=None, backend=backend, **settings):
            app = create_app(backend, Settings(**settings), key)
            return stack.enter_context(
                TestClient(app, "http://127.0.0.1:8000", raise_server_exceptions=False)
            )

        yield connect


@pytest.fixture
def client(client_for):
    return client_for()


@pytest.fixture(scope="package")
def expected(model, video):
    return result_in_python(model, video)
