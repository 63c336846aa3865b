import time

from adsray.core.progress import progress_bar, say


def test_a_message_does_not_bring_out_a_hidden_bar(capsys, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 0)
    for _ in progress_bar("Analyzing", range(2)):
        say("bad file")
    assert capsys.readouterr().err.split() == ["bad", "file"] * 2
