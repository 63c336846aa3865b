import os
import subprocess
import sys

import pytest

from adsray.core import storage
from adsray.core.errors import UsageError
from adsray.core.outputs import Outputs
from tests.bucket import moto_bucket
from tests.conftest import ROOT

ANALYZE, FORCED = Outputs("analyze"), Outputs("analyze", overwrite=True)


@pytest.fixture(params=["disk", "memory", "bucket"])
def folder(request, tmp_path):
    """Memory keeps no metadata, like a disk on Windows or macOS."""
    if request.param == "bucket":
        with moto_bucket():
            yield "s3://ads/out"
    else:
        yield str(tmp_path) if request.param == "disk" else f"memory://{tmp_path}"


def test_only_what_the_command_wrote_and_nobody_changed_is_replaced(folder):
    out = f"{folder}/a.csv"
    ANALYZE.write(out, [b"first"])
    ANALYZE.write(out, [b"again"])
    assert storage.read_bytes(out) == b"again"
    with pytest.raises(UsageError, match="not written by `adsray demo`"):
        Outputs("demo").check(out)

    storage.write_bytes(out, b"mine!")
    with pytest.raises(UsageError, match="--overwrite"):
        ANALYZE.write(out, [b"third"])
    assert storage.read_bytes(out) == b"mine!"
    FORCED.write(out, [b"third"])
    ANALYZE.check(out)
    assert storage.list_names(folder) == ["a.csv"] or not folder.startswith("s3")


def test_an_input_is_never_replaced(folder):
    for name in ("tags.txt", "store/index/1"):
        storage.write_bytes(f"{folder}/{name}", b"input")
        with pytest.raises(UsageError, match="is an input"):
            Outputs("analyze", True, [f"{folder}/tags.txt", f"{folder}/store/"]).check(f"{folder}/{name}")


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_known_under_another_name(tmp_path, link):
    (tmp_path / "spot").write_text("video")
    link(tmp_path / "spot", tmp_path / "link")
    with pytest.raises(UsageError, match="is an input"):
        Outputs("analyze", True, [tmp_path / "spot"]).check(tmp_path / "link")


def test_a_change_in_place_during_the_work_is_kept(tmp_path):
    def slow():
        (tmp_path / "a").write_text("new")
        yield b"late"

    ANALYZE.write(tmp_path / "a", [b"old"])
    with pytest.raises(UsageError, match="changed since"):
        ANALYZE.write(tmp_path / "a", slow())
    assert (tmp_path / "a").read_text() == "new"


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_an_empty_file_is_filled_and_keeps_its_mode(tmp_path, mode):
    (out := tmp_path / "from-mktemp").touch()
    out.chmod(mode)
    for content in (b"first", b"again"):
        ANALYZE.write(out, [content])
        assert (out.read_bytes(), out.stat().st_mode & 0o777) == (content, mode)


def test_standard_output_is_written_to_and_not_replaced(tmp_path):
    code = "from adsray.core.outputs import Outputs; Outputs('analyze').write('/dev/stdout', [b'new'])"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT) == b"new"
    (tmp_path / "log").write_text("old ")
    with (tmp_path / "log").open("ab") as log:
        subprocess.run([sys.executable, "-c", code], cwd=ROOT, stdout=log, check=True)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old new"]
