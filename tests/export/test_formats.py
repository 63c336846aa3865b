"""What every format must do, and where it goes."""

import json
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adsray.core import storage
from adsray.core.errors import UsageError
from adsray.core.outputs import Outputs
from adsray.export.formats import FORMATS, write_results
from tests.export.made_results import AWKWARD, FAILURE, STILL, result, saying


@pytest.fixture
def terminal(capsys, monkeypatch):
    """To be called inside the test, where pytest's own standard output is in place."""
    return lambda: monkeypatch.setattr(sys.stdout, "isatty", lambda: True)


def never():
    pytest.fail("a result was asked for")
    yield


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("format", FORMATS)
def test_a_file_holds_what_a_pipe_gets(format, tmp_path, capsysbinary):
    results = [FAILURE, saying(AWKWARD), STILL]
    write_results(iter(results), format)
    write_results(iter(results), format, tmp_path / "new" / "results.out")
    assert capsysbinary.readouterr().out == (tmp_path / "new" / "results.out").read_bytes()


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_but_a_failure_is_no_crash(format, tmp_path):
    write_results([FAILURE], format, tmp_path / "results.out")
    assert (tmp_path / "results.out").exists() == (format not in ("vtt", "srt", "otio", "edl"))


@pytest.mark.parametrize("format", FORMATS)
def test_an_unwritable_place_is_found_before_any_work(format, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UsageError, match=r"file/results\.out: cannot be written"):
        write_results(never(), format, tmp_path / "file" / "results.out")


@pytest.mark.parametrize(
    ("format", "out", "message"),
    [
        ("parquet", None, "cannot be shown in a terminal"),
        ("html", None, "cannot be shown in a terminal"),
        ("csv", ".", "is a folder"),
        ("csv", "new/", "is a folder"),
        ("csv", "spot.MP4", "named like an input"),
        (None, "scenes.xlsx", "no format ends in .xlsx"),
        ("xml", None, "Choose from table, jsonl"),
    ],
)
def test_a_wrong_call_fails_before_any_work(format, out, message, terminal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    terminal()
    with pytest.raises(UsageError, match=message):
        write_results(never(), format, out)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.CSV", "\ufeffvideo,scene"),
        ("a.parquet", "PAR1"),
        ("a.vtt", "WEBVTT"),
        ("a.edl", "TITLE"),
        ("a.otio", '{\n    "OTIO_SCHEMA"'),
        ("a.txt", "spot.mp4: 5.0 s"),
        ("a.json", '[\n{"video"'),
        ("a", '{"video"'),
    ],
)
def test_the_ending_chooses_the_format(name, start, tmp_path):
    write_results([result()], out=tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start.encode())


def test_a_pipe_gets_json_and_a_terminal_a_table(terminal, capsys):
    write_results([result()])
    assert json.loads(capsys.readouterr().out)["fps"] == 25
    terminal()
    write_results([result()])
    assert capsys.readouterr().out.startswith("spot.mp4: 5.0 s")


@pytest.mark.parametrize("format", ["table", "jsonl", "csv", "vtt", "otio", "edl", "label-studio"])
def test_nothing_steers_a_terminal(format, terminal, capsys):
    terminal()
    write_results([saying(AWKWARD)], format)
    assert not set("\x1b\x9b\u202e") & set("".join(capsys.readouterr()))


@pytest.mark.parametrize("format", ["table", "jsonl"])
def test_each_video_is_shown_before_the_next_is_begun(format, capsys):
    shown = []

    def results():
        yield result()
        shown.append(capsys.readouterr().out)

    write_results(results(), format)
    assert "spot.mp4" in shown[0]


def test_an_interrupted_run_leaves_the_old_file(tmp_path):
    def results():
        yield result()
        raise KeyboardInterrupt

    (tmp_path / "a.jsonl").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_results(results(), None, tmp_path / "a.jsonl", Outputs("analyze", overwrite=True))
    assert (files_in(tmp_path), (tmp_path / "a.jsonl").read_text()) == (["a.jsonl"], "old")


def test_several_videos_take_a_folder(tmp_path, caplog):
    names = ["spot.mp4", "SPOT.mov", "spot.MOV", "2026/spot.mp4", "../../up.mp4", "/etc/a:b.mp4"]
    write_results([*map(result, names), STILL, FAILURE], "vtt", tmp_path / "out")
    expected = ["2026/spot", "SPOT.mov", "etc/a_b", "spot.MOV-2", "spot", "up"]
    assert files_in(tmp_path) == [f"out/{name}.vtt" for name in expected]
    assert "still.jpg is a still picture" in caplog.text
    with pytest.raises(UsageError, match="For several, name a folder"):
        write_results(map(result, names), out=tmp_path / "one.vtt")


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.text("aA./\\ é\0", max_size=6) | st.just("长" * 85), min_size=1, max_size=6))
def test_no_name_clashes_or_leaves_the_folder(tmp_path_factory, names):
    top = tmp_path_factory.mktemp("names")
    write_results(map(result, names), "vtt", top / "a" / "out")
    assert len({name.casefold() for name in files_in(top / "a" / "out")}) == len(files_in(top)) == len(names)


def test_a_folder_may_be_at_any_address(tmp_path):
    folder = f"memory://{tmp_path.name}/cuts"
    write_results([result("a.mp4"), result("b.mp4")], "edl", folder)
    assert storage.list_names(folder) == [".a.edl.adsray", ".b.edl.adsray", "a.edl", "b.edl"]


@pytest.mark.parametrize(("format", "kind"), [(None, dict), ("json", list)])
def test_one_video_in_a_json_file_is_an_object_unless_the_format_is_named(tmp_path, format, kind):
    write_results([result()], format, tmp_path / "a.json", videos=["spot.mp4"])
    assert isinstance(json.loads((tmp_path / "a.json").read_text()), kind)
