"""An S3 server in this process, with one empty bucket named `ads`."""

from contextlib import contextmanager

import fsspec
from moto.server import ThreadedMotoServer

from adsray.distributed.cluster import environment


@contextmanager
def moto_bucket():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    with environment(
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{server.get_host_and_port()[1]}",
        AWS_ACCESS_KEY_ID="test",
        AWS_SECRET_ACCESS_KEY="test",
        AWS_EC2_METADATA_DISABLED="true",
    ):
        fsspec.get_filesystem_class("s3").clear_instance_cache()
        files = fsspec.filesystem("s3")
        files.mkdir("ads")
        try:
            yield files
        finally:
            files.rm("ads", recursive=True)  # All of moto's servers in a process share their buckets.
            files.clear_instance_cache()
            server.stop()
