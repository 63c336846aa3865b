"""Several requests in the same decoders and encoders."""

import asyncio
import tempfile
import threading
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from ray.serve.config import AutoscalingConfig

from adsray.distributed.serve.scaling import LOAD, by_requests_in_work
from adsray.features.extractors.picture import PictureEncoder
from adsray.serving import decoding as decoding_module
from adsray.serving.backend import AnalysisRequest, Upload
from tests.serve.local import LocalBackend


def job_of(content, chunk=bytes):
    return AnalysisRequest("spot.mp4", Upload([partial(chunk, content)]), "", "analysis")


async def result_of(backend, request):
    return (await backend.answer(request)).result.model_dump(mode="json")


async def until(condition):
    async with asyncio.timeout(120):
        while not condition():
            await asyncio.sleep(0.01)


def open_files_in(folder):
    """An upload's file has no name, and is seen only as a descriptor."""
    found = []
    for descriptor in Path("/proc/self/fd").iterdir():
        with suppress(OSError):
            found += [link for link in [descriptor.readlink()] if folder in link.parents]
    return found


class HeldBack:
    """Chunks that come only once the test lets them."""

    def __init__(self):
        self.asked, self.release = [], threading.Event()

    def __call__(self, content):
        self.asked.append(content)
        assert self.release.wait(120)
        return content


@pytest.mark.anyio
async def test_bad_and_cancelled_requests_harm_no_other_and_leave_no_file(
    backend, video, expected, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    good, held = video.read_bytes(), HeldBack()
    running = [asyncio.create_task(result_of(backend, job_of(good, held))) for _ in range(3)]
    others = asyncio.gather(
        *(result_of(backend, job_of(each)) for each in [good[:-500], good, b"noise", good])
    )
    await until(lambda: len(held.asked) == backend.predictor.working_on == 2)
    assert len(open_files_in(tmp_path)) == 2

    running[0].cancel()  # While it is decoded.
    running[2].cancel()  # While it waits for that.
    await asyncio.wait([running[0], running[2]])
    held.release.set()
    results = [await running[1], *await others]

    assert [result == expected for result in results] == [True, False, True, False, True]
    assert (len(held.asked), backend.predictor.working_on) == (2, 0)
    await until(lambda: not open_files_in(tmp_path))
    assert not any(tmp_path.iterdir())


@pytest.mark.anyio
async def test_a_video_that_nobody_waits_for_is_ended_with_its_process(model, video, expected, monkeypatch):
    monkeypatch.setattr(decoding_module, "GRACE_S", -1)
    decoding, held = decoding_module.DecoderPool(threads=1), HeldBack()
    with closing(decoding), closing(LocalBackend(model, decoding.decode)) as backend:
        child = decoding._sandboxes._all[0]._child
        dropped = asyncio.create_task(backend.answer(job_of(video.read_bytes(), held)))
        await until(lambda: held.asked)
        dropped.cancel()
        await asyncio.wait([dropped])
        held.release.set()
        assert await result_of(backend, job_of(video.read_bytes())) == expected
        assert child.poll() is not None


def test_on_windows_an_upload_is_closed_before_the_decoder_opens_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(decoding_module, "sys", SimpleNamespace(platform="win32"))
    with decoding_module._saved(Upload([partial(bytes, b"video")])) as path:
        assert (path.read_bytes(), open_files_in(tmp_path)) == (b"video", [])
    assert not any(tmp_path.iterdir())


@pytest.mark.anyio
async def test_an_encoder_that_fails_costs_that_video(backend, video, expected, monkeypatch):
    def full(*_):
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(PictureEncoder, "compute", full)
        assert (await result_of(backend, job_of(video.read_bytes())))["error"]["code"] == "crashed"
    assert backend.predictor.crashes_in_a_row == 1
    assert await result_of(backend, job_of(video.read_bytes())) == expected
    assert backend.predictor.crashes_in_a_row == 0


@pytest.mark.parametrize(
    ("in_work", "in_all", "replicas"), [({"a": 4}, 100, 0.5), ({"a": 20, "b": 4}, 24, 3), ({}, 100, 2)]
)
def test_inference_does_not_scale_for_requests_that_wait_for_a_decoder(in_work, in_all, replicas):
    context = SimpleNamespace(
        aggregated_metrics={LOAD: in_work},
        total_num_requests=in_all,
        target_num_replicas=2,
        config=AutoscalingConfig(target_ongoing_requests=8),
    )
    assert by_requests_in_work(context)[0] == replicas
