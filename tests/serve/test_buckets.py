import posixpath

import fsspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from s3fs import S3FileSystem

from adsray.core.errors import UsageError
from adsray.distributed.serve import Settings
from adsray.serving.settings import is_allowed
from tests.bucket import moto_bucket
from tests.serve.local import verdict

ALLOWED = Settings(allow=["s3://ads/in"]).allow


@pytest.fixture
def bucket():
    with moto_bucket() as files:
        yield files


def ask(client, uri):
    return client.post("/v1/analyze", data={"uri": uri})


def test_an_allowed_object_gets_the_result_of_its_upload(client_for, bucket, video, expected):
    bucket.put_file(video, "ads/in/[2026] 广告/spot.mp4")
    client = client_for(allow=["s3://ads/in"], max_upload_mib=1)
    assert ask(client, "s3://ads/in/[2026] 广告/spot.mp4").json() == expected

    bucket.pipe_file("ads/in/large.mp4", bytes(2**20 + 1))
    assert verdict(ask(client, "s3://ads/in/large.mp4")) == (413, "too_large")
    assert verdict(ask(client, "s3://ads/in/absent.mp4")) == (404, "not_found")
    assert verdict(ask(client, "s3://ads/in/*/spot.mp4")) == (404, "not_found")
    assert verdict(ask(client_for(), "s3://ads/in/[2026] 广告/spot.mp4")) == (403, "forbidden")


def test_a_local_path_is_never_read(client_for, video):
    client = client_for(allow=["s3://ads/in"])
    for uri in (video, video.as_uri(), f"s3://ads/in/x::{video.as_uri()}", f"simplecache::{video}"):
        assert verdict(ask(client, str(uri))) == (403, "forbidden")


@pytest.mark.parametrize(
    "address",
    [
        "s3://ads/in",
        "s3://ads/in/",
        "s3://ads/inside/a.mp4",
        "s3://ads/in/../private/a.mp4",
        "s3://ads/in/a.mp4?versionId=1",
        "s3://ads/in/a.mp4\n",
        "gs://ads/in/a.mp4",
        "https://ads/in/a.mp4",
    ],
)
def test_what_is_not_plainly_below_the_prefix_is_not_allowed(address):
    assert not is_allowed(address, ALLOWED)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(["a", "/", ".", "..", ":", "://", "?", "#", "@", "file", "s3", " "])))
def test_fsspec_finds_what_is_allowed_below_the_prefix(pieces):
    address = "s3://ads/in" + "".join(["/", *pieces])
    if is_allowed(address, ALLOWED):
        [(path, protocol, _)] = fsspec.core._un_chain(address, {})
        assert protocol == "s3"
        assert posixpath.normpath(S3FileSystem._strip_protocol(path)).startswith("ads/in/")


@pytest.mark.parametrize("prefix", ["", "s3://", "/data", "file:///data", "https://ads/in", "s3://ads/*"])
def test_an_operator_can_allow_only_a_bucket(prefix):
    with pytest.raises(UsageError, match="not a bucket"):
        Settings.of({"allow": [prefix]})
