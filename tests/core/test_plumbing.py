import argparse
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rehue import Settings, threads
from rehue.cache import Cache
from rehue.cli.arguments import frame_range
from rehue.errors import OutputError, UsageError
from rehue.files import atomic


def test_the_cache_is_bounded_and_drops_the_least_recent():
    cache = Cache(350_000)
    for key in "abcad":
        cache.get(key, lambda: np.zeros(100_000, np.uint8))
    assert [key in cache for key in "abcd"] == [True, False, True, True]


def test_a_failure_reaches_the_caller_and_is_not_remembered():
    cache = Cache(10**6)
    with pytest.raises(ZeroDivisionError):
        cache.start("key", lambda: 1 / 0).result()
    assert cache.get("key", lambda: 7) == 7


def test_an_interrupt_during_early_work_on_one_thread_is_not_swallowed(monkeypatch):
    def interrupted():
        raise KeyboardInterrupt

    monkeypatch.setattr(threads._Pool, "size", 1)
    with pytest.raises(KeyboardInterrupt):
        Cache(10**6).start("key", interrupted)


def test_for_each_does_every_item_once_and_reports_failure():
    done = []
    threads.for_each(range(500), done.append)
    assert sorted(done) == list(range(500))
    with pytest.raises(ZeroDivisionError):
        threads.for_each(range(50), lambda item: 1 / (item - 40))


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (path := tmp_path / "kept").write_text("old")
    with pytest.raises(OutputError, match="No space"), atomic(path) as partial:
        partial.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("kept", "old")]


@pytest.mark.parametrize(
    "wrong", [{"amount": 2}, {"amount": float("nan")}, {"quality": "fast"}, {"recolor": "no"}]
)
def test_a_wrong_setting_is_named(wrong):
    with pytest.raises(UsageError, match=next(iter(wrong))):
        Settings(**wrong)


@given(st.integers(0, 10**9), st.integers(0, 10**9))
def test_frame_ranges_are_inclusive_and_rise(first, last):
    if first <= last:
        assert frame_range(f"{first}-{last}") == range(first, last + 1)
    else:
        with pytest.raises(argparse.ArgumentTypeError):
            frame_range(f"{first}-{last}")


def test_importing_the_package_loads_no_numeric_library():
    code = "import sys, rehue; assert not {'numpy', 'torch'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
