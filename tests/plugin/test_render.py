import dataclasses
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import footage
import numpy as np
import pytest
from ofx_host import FAILED, OK, PROFILES, Profile, is_failure_card
from skimage.color import deltaE_ciede2000

from rehue.cli.main import main
from rehue.color import spaces
from rehue.color.lab import linear_to_srgb, srgb_to_lab, srgb_to_linear
from rehue.color.picture import RgbPicture
from rehue.edits.document import Edits, Shot
from rehue.media import read_still, write_still
from rehue.plugin import stored


def native(host, frames):
    return [host.native(frame) for frame in frames]


def difference(one, other):
    """Mean dE00 of two sRGB pictures from 0 to 255."""
    return deltaE_ciede2000(*(srgb_to_lab(np.float32(each / 255)) for each in (one, other))).mean()


@pytest.mark.parametrize("name", PROFILES)
def test_every_host_gets_the_command_lines_result_in_any_order(name, open_host, greys, tmp_path):
    host = open_host(PROFILES[name])
    frames, space = native(host, greys), "linear" if host.profile.linear else "srgb"
    pattern = f"f.%04d.{'exr' if frames[0].dtype.kind == 'f' else 'png'}"
    for index, frame in enumerate(frames):
        write_still(tmp_path / (pattern % index), RgbPicture(frame, space))
    command = ["colorize", tmp_path / pattern, "-o", tmp_path / "out" / pattern, "--colorspace", space]
    assert main(list(map(str, command))) == 0
    effect = host.add(frames, source_file="" if host.profile.temporal else tmp_path / pattern)
    for index in random.Random(name).sample(range(len(greys)), len(greys)):
        expected = host.codes(read_still(tmp_path / "out" / (pattern % index)).pixels)
        assert np.abs(host.codes(host.frame(effect, index)) - expected).max() <= 0.01, index
        assert np.ptp(expected, axis=2).mean() > 3


def test_renders_from_several_threads_and_instances_agree(host, greys, expected):
    effects = [host.add(native(host, greys)) for _ in range(2)]
    with ThreadPoolExecutor(4) as pool:
        frames = pool.map(lambda index: host.frame(effects[index % 3 == 0], index), range(len(greys)))
    assert np.abs(np.array([host.codes(frame) for frame in frames]) - expected).max() <= 1


def test_without_neighbors_a_frame_does_not_depend_on_earlier_renders(open_host, greys):
    host = open_host(PROFILES["mlt"])
    effect = host.add(native(host, greys))
    frames = [host.frame(effect, index) for index in range(4)]
    assert np.array_equal(frames[3], host.frame(host.add(native(host, greys[3:4])), 0))
    assert footage.colorfulness(frames[3]) > 3


@pytest.mark.parametrize("identifiers", [False, True])
@pytest.mark.parametrize("next_frame", [5, 6])
def test_a_neighbor_that_changes_upstream_is_noticed(open_host, greys, identifiers, next_frame):
    host = open_host(Profile(identifiers=identifiers))
    frames = native(host, greys)
    effect = host.add(frames)
    before = {index: host.frame(effect, index) for index in (6, 5)}
    frames[7] = frames[7].copy()
    frames[7][40:70, 60:90, :3] *= 0.5
    after = host.frame(effect, next_frame)
    assert not np.array_equal(after, before[next_frame])
    assert np.array_equal(after, host.frame(host.add(frames), next_frame))


def test_a_delivery_fetches_each_frame_twice_at_most_and_starts_afresh(host, greys, expected):
    frames = native(host, greys[::-1])
    effect = host.add(frames)
    host.frame(effect, 3)
    frames[:] = native(host, greys)
    host.fetched.clear()
    batch = {"OfxImageEffectPropFrameRange": [0.0, 17.0], "OfxPropIsInteractive": 0}
    host.action("OfxImageEffectActionBeginSequenceRender", effect, **batch)
    rendered = [host.codes(host.frame(effect, index)) for index in range(len(greys))]
    assert np.abs(np.array(rendered) - expected).max() <= 1
    assert max(map(host.fetched.count, host.fetched)) == 2


def test_one_instance_may_feed_another_on_a_still_picture(host):
    black = host.native(np.zeros((36, 48, 1), np.uint8))
    upstream = host.add([black] * 30)
    downstream = host.add([lambda time: host.frame(upstream, time)] * 30)
    for index in (8, 9, 10):
        assert not host.frame(downstream, index, shape=black.shape)[..., :3].any()


def test_alpha_is_kept_and_premultiplied_color_is_the_straight_color_times_alpha(open_host, greys):
    host = open_host()
    straight = host.native(greys[0])
    straight[..., 3] = 0.5 ** (np.arange(160) % 4)  # Powers of two, which multiply exactly.
    plain = host.frame(host.add([straight]), 0)
    assert np.array_equal(plain[..., 3], straight[..., 3])
    host = open_host(Profile(premultiplied=True))
    cover = np.dstack([straight[..., 3]] * 3 + [np.ones((120, 160), np.float32)])
    assert np.abs(host.frame(host.add([straight * cover]), 0) - plain * cover).max() < 1e-5


def test_an_rgb_source_fills_an_rgba_output(host, greys):
    rgba = host.native(greys[0])
    out = host.frame(host.add([rgba[..., :3].copy()]), 0, shape=rgba.shape)
    assert np.allclose(out, host.frame(host.add([rgba]), 0), atol=1e-6)


def test_only_the_render_window_is_written_and_beyond_the_source_it_is_clear(host, greys):
    effect = host.add(native(host, greys[:1]))
    whole = host.frame(effect, 0)
    part = host.frame(effect, 0, shape=(120, 200, 4), OfxImageEffectPropRenderWindow=[100, 20, 180, 120])
    assert np.array_equal(part[:100, 100:160], whole[:100, 100:])
    assert not part[:100, 160:180].any()
    assert (part[100:] == 7).all() and (part[:, :100] == 7).all() and (part[:, 180:] == 7).all()


@pytest.mark.parametrize(
    ("size", "changes", "given"),
    [
        ((256, 256), {}, {"OfxImageEffectPropRenderScale": [0.5, 0.5]}),
        ((256, 512), {}, {"OfxImageEffectPropRenderScale": [0.5, 1.0]}),
        ((256, 512), {"OfxImagePropPixelAspectRatio": 2.0}, {}),
        ((512, 256), {"OfxImagePropField": "OfxFieldLower"}, {}),
    ],
)
def test_proxies_squeezed_pictures_and_single_fields_get_the_full_frames_colors(host, size, changes, given):
    grey = footage.grey(footage.photo())
    full = host.codes(host.frame(host.add([host.native(grey)]), 0))
    small = host.native(cv2.resize(grey, size, interpolation=cv2.INTER_AREA)[..., None])
    host.image_changes = changes
    out = host.codes(host.frame(host.add([small]), 0, **given))
    assert difference(out, cv2.resize(full, size, interpolation=cv2.INTER_AREA)) < 1.5


def test_each_field_of_an_interlaced_frame_fills_its_own_rows(host, greys, expected):
    effect = host.add(native(host, greys))
    lower = host.frame(effect, 17, OfxImageEffectPropFieldToRender="OfxFieldLower")
    upper = host.frame(effect, 17.5, OfxImageEffectPropFieldToRender="OfxFieldUpper")
    assert (lower[::2] == 7).all() and (upper[1::2] == 7).all()
    lower[::2] = upper[::2]
    assert np.abs(host.codes(lower) - expected[17]).max() <= 1


def test_a_draft_render_is_the_draft_quality(host, greys):
    frames = native(host, greys[:3])
    draft = host.frame(host.add(frames), 1, OfxImageEffectPropRenderQualityDraft=1)
    assert np.array_equal(draft, host.frame(host.add(frames, quality="draft"), 1))
    assert not np.array_equal(draft, host.frame(host.add(frames), 1))


def test_a_thumbnail_fetches_no_neighbors(open_host):
    host = open_host(PROFILES["resolve"])
    out = host.frame(host.add(native(host, footage.grey_pan(count=3, size=(184, 92))), warmth=0.5), 1)
    assert host.fetched == [1]
    assert footage.colorfulness(out) > 3


def test_sliders_follow_their_keyframes_and_stay_in_range(host, greys):
    frames = native(host, greys[:1] * 3)
    effect = host.add(frames, amount=lambda time: time * 0.75 - 0.25)
    none, half, full = (host.frame(effect, index) for index in range(3))
    assert np.array_equal(none, frames[0])
    assert 0 < footage.colorfulness(half) < footage.colorfulness(full)
    assert np.array_equal(full, host.frame(host.add(frames), 2))


def test_amount_zero_is_an_identity_unless_a_shot_has_its_own(host, greys):
    def is_identity(**values):
        effect = host.add(native(host, greys), **values)
        return host.ask("OfxImageEffectActionIsIdentity", effect, OfxPropTime=3.0)

    assert is_identity(amount=0.0) == {"OfxPropName": [b"Source"], "OfxPropTime": [3.0]}
    assert not is_identity(amount=0.01)
    assert not is_identity(amount=0.0, edits=stored.pack(Edits(shots=(Shot(0, 5, False, (("amount", 1),)),))))


def test_color_footage_passes_through_unless_recolor_is_on(host):
    frames = native(host, footage.pan(count=2))
    assert np.array_equal(host.frame(host.add(frames), 0), frames[0])
    assert not np.allclose(host.frame(host.add(frames, recolor=1), 0), frames[0], atol=0.02)


def test_the_split_view_has_the_source_on_the_left(host, greys, expected):
    out = host.codes(host.frame(host.add(native(host, greys), view="split"), 2))
    assert np.abs(out - greys[2])[:, :78].max() <= 1
    assert np.abs(out - expected[2])[:, 82:].max() <= 1


def test_an_abort_stops_the_render_without_an_error_and_spoils_nothing(host, greys, expected):
    frames = native(host, greys)

    def abort_here(_time):
        effect.is_aborted = True

    effect = host.add(frames)
    kept, frames[2] = frames[2], abort_here
    assert (host.frame(effect, 5, expect=FAILED) == 7).all()
    assert host.kept_message is None
    frames[2], effect.is_aborted = kept, False
    assert np.abs(host.codes(host.frame(effect, 5)) - expected[5]).max() <= 1


def test_the_panel_answers_while_a_frame_renders(host, greys):
    frames, statuses = native(host, greys[:2]), []
    second = frames[1]

    def slow_neighbor(_time):
        thread = threading.Thread(target=lambda: statuses.append(host.press(effect, "next_key")))
        thread.start()
        thread.join()
        return second

    frames[1] = slow_neighbor
    host.frame(effect := host.add(frames), 0)
    assert set(statuses) == {OK}


@pytest.mark.parametrize(
    ("space", "stated", "values"),
    [
        ("linear", None, {"colorspace": "linear"}),
        ("log", None, {"colorspace": "log"}),
        ("davinci", None, {"colorspace": "davinci"}),
        ("arri_logc4", None, {"colorspace": "named", "colorspace_name": "arri_logc4"}),
        ("acescg", "ACEScg", {}),
        ("acescct", "ACEScct", {}),
        ("linear", "ofx_scene_linear", {}),
        ("linear", "srgb_tx", {"colorspace": "linear"}),
    ],
)
def test_every_color_space_gives_the_same_colors(open_host, space, stated, values):
    host = open_host(Profile(manages_color=True))
    grey = footage.grey(footage.photo()).clip(20, 255)  # Film log cannot hold black.
    plain = host.native(grey)
    band = np.ascontiguousarray(np.moveaxis(srgb_to_linear(plain[..., :3]), -1, 0), np.float32)
    spaces.from_linear(band, space)
    out = host.frame(host.add([np.dstack([*band, plain[..., 3]])], space=stated, **values), 0)
    band = np.ascontiguousarray(np.moveaxis(out[..., :3], -1, 0))
    spaces.to_linear(band, space)
    error = difference(
        linear_to_srgb(np.moveaxis(band, 0, -1).clip(0, 1)) * 255,
        host.codes(host.frame(host.add([plain]), 0)),
    )
    assert error < 1


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"model": "/no/such 100%s.onnx"}, "/no/such 100%s.onnx"),
        ({"edits": "rehue1.AAAA"}, "stored edits are damaged"),
        ({"edits_file": "/no/such.json"}, "cannot read the edits"),
        ({"reference": "/no/such.png"}, "/no/such.png"),
        ({"colorspace": "named", "colorspace_name": "sepia"}, "unknown color space"),
        ({"view": 99}, "View has a choice"),
    ],
)
def test_a_bad_value_fails_on_the_frame_and_in_a_message_until_it_is_mended(host, greys, values, cause):
    assert is_failure_card(host, host.frame(host.add(native(host, greys[:1]), **values), 0, expect=FAILED))
    assert cause in host.kept_message
    host.frame(host.add(native(host, greys[:1])), 0)
    assert host.kept_message is None


@pytest.mark.parametrize("depth", ["uint8", "uint16", "float16"])
def test_a_source_that_gives_no_picture_fails_visibly_at_every_depth(open_host, greys, depth):
    host = open_host(dataclasses.replace(PROFILES["resolve"], depth=depth))
    effect = host.add(native(host, greys[:1]))
    assert is_failure_card(host, host.frame(effect, 5, expect=FAILED))
    assert "connect a clip" in host.kept_message


def test_a_trimmed_clip_is_found_in_its_source_file(open_host, greys, sequence, expected):
    host = open_host(PROFILES["mlt"])
    trims = {first: host.add(native(host, greys[first:]), source_file=f'"{sequence}" ') for first in (13, 4)}
    for index in (2, 0):
        for first, effect in trims.items():
            assert np.abs(host.codes(host.frame(effect, index)) - expected[first + index]).max() <= 1


def test_the_wrong_source_file_fails(open_host, sequence):
    host = open_host(PROFILES["mlt"])
    effect = host.add(native(host, footage.grey_pan("chelsea", 1)), source_file=sequence)
    assert is_failure_card(host, host.frame(effect, 0, expect=FAILED))
    assert "does not hold this picture" in host.kept_message
