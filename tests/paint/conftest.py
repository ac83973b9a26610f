import os
import sys

import footage
import pytest

os.environ["QT_QPA_PLATFORM"] = "offscreen"

from paint_driver import Colorist, Dialogs

from rehue.color.picture import RgbPicture
from rehue.media import write_still
from rehue.plugin.paint import app


@pytest.fixture(autouse=True)
def dialogs(tmp_path_factory, monkeypatch):
    """Also fails the test on a dialog that it did not expect, or an exception that Qt would only print."""
    home = tmp_path_factory.mktemp("home")
    for name in "XDG_STATE_HOME", "XDG_CONFIG_HOME":
        monkeypatch.setenv(name, str(home))
    raised = []
    monkeypatch.setattr(sys, "excepthook", lambda kind, error, trace: raised.append(error))
    app.start()
    answering = Dialogs()
    yield answering
    answering.stop()
    if raised:
        raise raised[0]
    assert (answering.unexpected, answering.answers) == ([], [])


@pytest.fixture
def sequence(tmp_path):
    """Frames 101 to 106 are one shot, and 107 to 110 another."""
    frames = footage.grey_pan("astronaut", 6, (192, 144), 2) + footage.grey_pan("coffee", 4, (192, 144))
    for number, frame in enumerate(frames, 101):
        write_still(tmp_path / f"film/reel.{number:04}.png", RgbPicture(frame))
    return tmp_path / "film/reel.%04d.png"


@pytest.fixture
def still(tmp_path):
    write_still(tmp_path / "still.png", RgbPicture(footage.grey_pan("astronaut", 1, (192, 144))[0]))
    return tmp_path / "still.png"


@pytest.fixture
def open_window(dialogs, engine, monkeypatch):
    # One engine for every window, since the tests' frames are the same and its cache is keyed by content.
    monkeypatch.setattr("rehue.plugin.paint.film.Engine", lambda cache_bytes: engine)
    windows = []

    def opened(path, **options):
        windows.append(app.open_window(app.Opening(path, **options)))
        return Colorist(windows[-1])

    yield opened
    for window in windows:
        if window.isVisible():
            dialogs.will(*["Discard"] * window.isWindowModified())
            window.close()
