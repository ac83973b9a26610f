"""The host lives, whatever the worker does. Stand-in workers misbehave on purpose."""

import contextlib
import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import footage
import numpy as np
import psutil
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ofx_host import FAILED, OK, QuirkyHost, is_failure_card

from rehue.install import bundle
from rehue.plugin.parameters import PARAMETERS
from rehue.plugin.wire import encode

# For a render, it takes some memory and both images, then sends the bytes of a file.
PARROT = """
import pathlib
from rehue.plugin import actions, wire, worker

def render(host):
    host.pipe.memory(4096)
    host.ask("fetch", 0, "Source", 0.0)
    host.ask("fetch", 2, "Output", 0.0)
    host.pipe.outgoing += pathlib.Path(__file__).with_name("reply").read_bytes()
    host.tell("done", 0, "")
    host.pipe.flush()
    raise wire.Closed

actions._ACTIONS["OfxImageEffectActionRender"] = render
actions._ACTIONS["OfxImageEffectActionGetFramesNeeded"] = lambda host: 14
worker.main()
"""
GREY = footage.grey_pan(count=1, size=(32, 24))[0]
FAR = 2**28


@pytest.fixture
def installed(make_bundle):
    return make_bundle()


@contextlib.contextmanager
def opened(installed):
    host = QuirkyHost(bundle.binary(installed))
    try:
        yield host, host.add([host.native(GREY)], warmth=1.0)
    finally:
        host.close()


def workers(installed, parent=None):
    return [each for each in psutil.Process(parent).children() if str(installed) in " ".join(each.cmdline())]


def fails_with(cause, host, effect):
    return is_failure_card(host, host.frame(effect, 0, expect=FAILED)) and cause in host.kept_message


def test_a_worker_killed_between_or_during_renders_is_replaced(installed):
    with opened(installed) as (host, effect):
        first, source = host.frame(effect, 0), effect.source
        workers(installed)[0].kill()
        assert np.array_equal(host.frame(effect, 0), first)

        def kill_once(time):
            effect.source = source
            workers(installed)[0].kill()
            return source(time)

        effect.source = kill_once
        assert np.array_equal(host.frame(effect, 0), first)
    assert not workers(installed)


def test_a_hung_worker_is_reported_and_replaced_and_an_abort_does_not_wait_for_it(installed, monkeypatch):
    with opened(installed) as (host, effect):
        host.set(effect, amount=0.0)
        (worker,) = workers(installed)
        worker.suspend()
        out = host.laid_out((24, 32, 4), "float32")
        host._local.render = 0.0, [(0, 0)]
        effect.is_aborted = True
        assert host.render(effect, 0.0, out) == FAILED and host.kept_message is None
        effect.is_aborted = False
        with monkeypatch.context() as patch:
            patch.setenv("REHUE_TIMEOUT", "1")
            assert host.render(effect, 0.0, out) == FAILED
        assert is_failure_card(host, out) and "did not answer" in host.kept_message
        assert not worker.is_running()
        assert np.array_equal(host.frame(effect, 0), host.native(GREY))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("python.txt", "/moved/away/python\n", "cannot be started"),
        ("python.txt", "", "cannot be started"),
        ("worker.py", "import rehue_was_uninstalled", "stopped"),
    ],
)
def test_without_a_worker_the_effect_keeps_its_parameters_and_says_why(installed, name, content, cause):
    path = bundle.resource(installed, name)
    sound = path.read_bytes()
    path.write_text(content)
    with opened(installed) as (host, effect):
        assert set(PARAMETERS) <= set(effect.parameters)
        assert host.action("OfxActionCreateInstance", effect) == OK
        assert fails_with(cause, host, effect)
        path.write_bytes(sound)
        host.set(effect, amount=0.0)
        host.frame(effect, 0)
        assert host.kept_message is None


@pytest.fixture(scope="module")
def parrot(make_bundle):
    installed = make_bundle()
    bundle.resource(installed, "worker.py").write_text(PARROT)
    with opened(installed) as (host, effect):
        yield host, effect, bundle.resource(installed, "reply")


@pytest.mark.parametrize(
    "reply",
    [
        struct.pack("=I", 2**32 - 1),
        struct.pack("=I", 0),
        struct.pack("=IcI", 5, b"s", 2**32 - 1),
        struct.pack("=IcI4s", 9, b"s", 3, b"done"),
        encode("dance"),
        encode(7),
        encode("done", 99, ""),
        encode("get", "in"),
        encode("fetch", 3, "Source", 0.0),
        encode("read", 1, 0, 1),
        encode("read", 0, 0, 1),
        encode("read", 0, -8, 1),
        encode("fingerprint", 0, 0, 0),
        encode("share", 2**60),
        encode("write", 2, 0, 0, 32, 24, 0, 0, 0, 32, 24, -1),
        encode("write", 2, 0, 0, 2, 2, 4090, 0, 0, 32, 24, -1),
        encode("write", 2, -FAR, -FAR, FAR, FAR, 0, 0, 0, 32, 24, -1),
        encode("write", 2, 9, 9, 0, 0, 0, 0, 0, 32, 24, -1),
    ],
)
def test_a_malformed_reply_fails_the_frame_and_nothing_else(parrot, reply):
    host, effect, path = parrot
    path.write_bytes(reply)
    assert fails_with("malformed", host, effect)


NEAR = st.integers(-4, 40)
WORDS = st.sampled_from(
    ["in", "out", "overlay", "defined", "clip:None", "Source", "edits", "i", "dddddd", ""]
)
CALLS = (
    "get_parameter release fingerprint read write region aborted go_to redraw draw_line draw_text end_edit"
)


@settings(suppress_health_check=[HealthCheck.too_slow])
@given(
    st.tuples(
        st.just("write"),
        st.just(2),
        NEAR,
        NEAR,
        NEAR,
        NEAR,
        st.integers(0, 4096),
        NEAR,
        NEAR,
        NEAR,
        NEAR,
        st.integers(-1, 1),
    )
    | st.builds(
        lambda call, rest: (call, *rest),
        st.sampled_from(CALLS.split()),
        st.lists(NEAR | WORDS | st.just(0.0), max_size=6),
    )
)
def test_any_call_is_served_or_refused(parrot, call):
    host, effect, path = parrot
    path.write_bytes(encode(*call))
    whole = np.full((64, 72, 4), 7, np.float32)
    host._local.render = 0.0, [(0, 0)]
    assert host.render(effect, 0.0, whole[20:44, 20:52]) in (OK, FAILED)
    whole[20:44, 20:52] = 7
    assert (whole == 7).all()


def test_the_hosts_python_and_library_paths_do_not_reach_the_worker(installed, monkeypatch, tmp_path):
    (tmp_path / "numpy.py").write_text("raise ImportError('the host has its own')")
    for name in ("PYTHONHOME", "PYTHONPATH", "LD_LIBRARY_PATH"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with opened(installed) as (host, effect):
        host.set(effect, amount=0.0)
        host.frame(effect, 0)
        assert "LD_LIBRARY_PATH" not in workers(installed)[0].environ()


def test_failures_are_logged(installed, monkeypatch, tmp_path):
    monkeypatch.setenv("REHUE_CACHE", str(tmp_path))
    with opened(installed) as (host, effect):
        host.set(effect, edits_file="/no/such.json")
        assert fails_with("/no/such.json", host, effect)
    assert "/no/such.json" in (tmp_path / "effect.log").read_text()


def test_no_worker_or_shared_memory_outlives_a_host_killed_while_rendering(installed):
    code = """if True:
        import sys, numpy
        from rehue.install.host import SmallHost
        def source(time):
            if time:
                print("rendering", flush=True), input()
            return numpy.ones((24, 32, 4), "float32")
        host = SmallHost(sys.argv[1])
        host.render(host.create(source), 0, source(0))
    """
    before = set(Path("/dev/shm").iterdir())
    command = [sys.executable, "-c", code, bundle.binary(installed)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"rendering\n"
        (worker,) = workers(installed, process.pid)
        assert any("memfd:rehue" in each.path for each in worker.memory_maps())
        process.send_signal(signal.SIGKILL)
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(600):  # Where nothing reaps orphans, it stays a zombie.
            if worker.status() == psutil.STATUS_ZOMBIE or psutil.wait_procs([worker], 0.1)[0]:
                break
        else:
            pytest.fail("the worker outlived its host")
    assert not [path for path in set(Path("/dev/shm").iterdir()) - before if "rehue" in path.name]


def test_the_shim_is_clean_under_the_address_and_undefined_behavior_sanitizers(tmp_path):
    here, shim = Path(__file__).parent, tmp_path / "rehue.ofx"
    checks = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Wall", "-Wextra", "-Werror"]
    sources = (here.parents[1] / "plugin/shim").glob("*.c")
    subprocess.run(
        [
            "gcc",
            "-std=gnu11",
            "-g",
            "-O1",
            "-shared",
            "-fPIC",
            "-fvisibility=hidden",
            *checks,
            *sources,
            "-o",
            shim,
        ],
        check=True,
    )
    # The sanitizer wraps C++ exceptions, so their library must be there when it starts.
    runtime = subprocess.check_output(["gcc", "-print-file-name=libasan.so"], text=True).strip()
    runtime += " libstdc++.so.6"
    # The interpreter's own leaks would drown any of ours.
    environment = {"LD_PRELOAD": runtime, "ASAN_OPTIONS": "detect_leaks=0", "REHUE_TEST_SHIM": str(shim)}
    chosen = (
        "malformed or any_call or replaced or without_a_worker or render_window or every_depth or threads"
    )
    chosen += " or draw_suite or opengl or stepped or bad_value or (order and (nuke or flame or mlt))"
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "--capture=sys",
        "-p",
        "no:cacheprovider",
        here,
        "-k",
        chosen,
    ]
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[:3000]
