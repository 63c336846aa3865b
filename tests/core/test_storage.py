import pytest

from adsray.core import storage
from adsray.core.errors import AdsrayError
from adsray.core.formats import Format


def test_a_write_makes_its_folders_and_leaves_nothing_else(tmp_path):
    storage.write_bytes(tmp_path / "广告 [1]" / "a", b"old")
    storage.write_bytes(tmp_path / "广告 [1]" / "a", b"new")
    assert storage.list_names(tmp_path / "广告 [1]") == ["a"]
    assert storage.read_bytes(tmp_path / "广告 [1]" / "a") == b"new"


def test_a_write_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "target")
    storage.write_bytes(tmp_path / "link", b"new")
    assert (tmp_path / "target").read_bytes() == b"new"


def test_errors_name_the_address(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AdsrayError, match="absent: no such file"):
        storage.read_bytes(tmp_path / "absent")
    with pytest.raises(AdsrayError, match="file/below: cannot be written"):
        storage.write_bytes(tmp_path / "file" / "below", b"")
    with pytest.raises(AdsrayError, match="s4://bucket"):
        storage.exists("s4://bucket")


def test_a_format_refuses_other_folders_and_versions(tmp_path):
    with pytest.raises(AdsrayError, match=r"is not a thing: it has no thing\.json"):
        Format("thing", "thing.json", 1).read(tmp_path)
    Format("thing", "thing.json", 2).write(tmp_path, colour="red")
    assert Format("thing", "thing.json", 2).read(tmp_path)["colour"] == "red"
    with pytest.raises(AdsrayError, match="format version 2, and this adsray reads up to version 1"):
        Format("thing", "thing.json", 1).read(tmp_path)


@pytest.mark.parametrize("folder", ["{}/new", "memory://{}"])
def test_a_file_goes_up_and_comes_down(tmp_path, folder):
    address = storage.join(folder.format(tmp_path), "table")
    (tmp_path / "up").write_bytes(b"rows")
    storage.upload(address, tmp_path / "up")
    storage.download(address, tmp_path / "down")
    assert (tmp_path / "down").read_bytes() == b"rows"
    assert storage.list_names(folder.format(tmp_path)) == ["table"]


@pytest.mark.parametrize("name", ["spot::final.mp4", "s3::a", "file::a", "data:a", "a::b/c::"])
@pytest.mark.parametrize("folder", ["", "memory:///colons/"])
def test_colons_are_part_of_a_name(tmp_path, monkeypatch, folder, name):
    monkeypatch.chdir(tmp_path)
    storage.write_bytes(folder + name, name.encode())
    assert storage.absolute(folder + name) == (folder or f"{tmp_path}/") + name
    assert storage.read_bytes(storage.absolute(folder + name)) == name.encode()
    assert storage.is_local(folder + name) == (tmp_path / name).exists() == (not folder)


def test_nothing_is_written_to_a_jobs_folder_which_ray_deletes(tmp_path, monkeypatch):
    (job := tmp_path / "runtime_resources/working_dir_files/_ray_pkg_0").mkdir(parents=True)
    monkeypatch.chdir(job)
    with pytest.raises(AdsrayError, match="Ray deletes"):
        storage.check_writable("out")
    storage.check_writable(tmp_path)
