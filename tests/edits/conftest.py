import footage
import pytest
from disc_film import drawn, other_shot, shot, stroke


@pytest.fixture(scope="module")
def source():
    return footage.Frames(shot() + other_shot())


@pytest.fixture(scope="module")
def green(source):
    return drawn(source, (6, stroke(6)))
