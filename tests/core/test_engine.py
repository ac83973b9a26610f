import random
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from footage import Frames, colorfulness, grey, grey_pan, lab, pan, photo

import rehue
from rehue import Settings, threads
from rehue.auto import automatic
from rehue.color.resize import resize
from rehue.engine import Engine

FIRST, SECOND = grey_pan("astronaut", 15), grey_pan("coffee", 4)


def render(engine, arrays, order=None, **settings):
    source = Frames(arrays)
    clip = engine.clip(source, Settings(**settings))
    return {index: clip.render(index, source.pictures[index]).pixels for index in order or range(len(arrays))}


def ab_difference(first, second):
    return np.linalg.norm(lab(first)[..., 1:] - lab(second)[..., 1:], axis=-1).mean()


def assert_same(result, expected):
    assert result
    for index, pixels in result.items():
        assert (pixels == expected[index]).all(), f"frame {index}"


@pytest.fixture(scope="module")
def forward(engine):
    return render(engine, FIRST + SECOND)


def test_grey_gets_color_and_keeps_its_lightness(forward):
    assert colorfulness(forward[3]) > 4
    assert np.abs(lab(forward[3]) - lab(FIRST[3].repeat(3, axis=2)))[..., 0].mean() < 0.2


def test_a_face_is_skin_colored():
    _, a, b = lab(rehue.colorize(grey(photo())))[110:140, 205:245].mean(axis=(0, 1))
    assert np.hypot(a, b) > 10
    assert 30 < np.degrees(np.arctan2(b, a)) < 75


def test_reverse_and_shuffled_renders_are_identical(forward):
    assert_same(render(Engine(), FIRST + SECOND, range(18, -1, -1)), forward)
    assert_same(render(Engine(), FIRST + SECOND, random.Random(0).sample(range(19), 19)), forward)


def test_chunks_on_fresh_engines_are_identical(forward):
    for chunk in (range(7), range(7, 8), range(8, 19)):
        assert_same(render(Engine(), FIRST + SECOND, chunk), forward)


def test_parallel_renders_are_identical(forward):
    shared = Engine()
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda index: render(shared, FIRST + SECOND, [index]), range(19)):
            assert_same(result, forward)


def test_the_cache_only_saves_work(forward):
    assert_same(render(Engine(cache_bytes=1), FIRST + SECOND, [16, 17]), forward)


def test_each_shot_equals_its_render_alone(engine, forward):
    assert_same(render(engine, FIRST), forward)
    assert_same({15 + index: pixels for index, pixels in render(engine, SECOND).items()}, forward)


def test_a_frame_is_the_plain_mean_of_its_window_estimates(engine, monkeypatch):
    monkeypatch.setitem(automatic.QUALITIES, "normal", automatic.Quality(stride=1, steady_radius=0))
    monkeypatch.setattr(automatic.Chroma, "fit", lambda ab, *_: ab)
    source, model = Frames(FIRST), engine.model(Settings())
    working = [resize(source.proxy(index).lightness, model.info.working_shape(4 / 3)) for index in range(5)]
    features = [model.features(picture, model.tokens(picture)) for picture in working]
    estimates = [model.estimates(features[start : start + 3])[2 - start] for start in range(3)]
    assert np.abs(estimates[0] - estimates[2]).max() > 0.1
    assert np.allclose(
        engine.clip(source, Settings()).automatic.chroma(2), np.mean(estimates, axis=0), atol=1e-4
    )


@pytest.mark.parametrize(("quality", "reach"), [("draft", 6), ("normal", 9), ("best", 15)])
def test_a_jump_reads_only_within_the_stated_reach(engine, quality, reach):
    source = Frames(FIRST[:1] * 100)
    clip = engine.clip(source, Settings(quality=quality), read_ahead=False)
    clip.render(50, source.pictures[50])
    assert max(abs(index - 50) for index in source.read) <= clip.automatic.reach == reach


def test_playback_on_many_cores_reads_each_frame_once_and_stops_at_the_last(engine, monkeypatch):
    monkeypatch.setattr(threads, "count", lambda: 64)
    source, reads = Frames(FIRST[:1] * 200), []
    monkeypatch.setattr(source, "proxy", lambda index, read=source.proxy: reads.append(index) or read(index))
    clip = engine.clip(source, Settings(quality="best"), last=59)
    for index in range(60):
        clip.chroma(index)
    assert len(reads) == len(set(reads))
    assert max(reads) == 59 + clip.automatic.reach


def test_one_device_is_never_given_the_color_of_another(monkeypatch):
    engine = Engine()
    render(engine, SECOND)
    model = engine.model(Settings())
    monkeypatch.setattr(model, "identity", (model.sha256, "cuda"))
    monkeypatch.setattr(model, "tokens", lambda picture: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        render(engine, SECOND)


def test_a_draft_is_near_the_normal_color_in_any_order(engine, forward):
    draft = render(engine, FIRST + SECOND, quality="draft")
    assert 0 < np.mean([ab_difference(draft[index], forward[index]) for index in forward]) < 2.5
    assert_same(render(Engine(), FIRST + SECOND, range(18, -1, -1), quality="draft"), draft)


def test_no_draft_color_crosses_a_cut(engine):
    draft = render(engine, FIRST + SECOND, quality="draft")
    assert_same(render(engine, FIRST, quality="draft"), draft)
    assert_same(render(engine, grey_pan("chelsea", 15) + SECOND, range(15, 19), quality="draft"), draft)


def test_a_draft_runs_the_model_on_every_fourth_frame_and_the_last(monkeypatch):
    engine, seen = Engine(), []
    model = engine.model(Settings())
    monkeypatch.setattr(model, "tokens", lambda picture, run=model.tokens: seen.append(1) or run(picture))
    render(engine, FIRST, quality="draft")
    assert len(seen) == len([0, 4, 8, 12, 14])


def test_steadying_removes_flicker_from_grain(engine):
    noise = np.random.default_rng(0).normal(0, 8, (9, *FIRST[0].shape))
    grainy = list((FIRST[0] + noise).clip(0, 255).astype(np.uint8))

    def change(first, second):
        return np.abs(resize(lab(first) - lab(second), (15, 20))[..., 1:]).mean()

    together = render(engine, grainy, [4, 5])
    assert change(together[4], together[5]) < 0.3 * change(*map(rehue.colorize, grainy[4:6]))


def test_color_footage_passes_through_unless_recolored(engine):
    frames = pan("coffee", 2)
    assert_same(render(engine, frames), frames)
    assert ab_difference(render(engine, frames, recolor=True)[0], frames[0]) > 2


def test_color_does_not_depend_on_resolution():
    large = cv2.resize(grey(photo("chelsea")), (1800, 1200), interpolation=cv2.INTER_CUBIC)
    small = cv2.resize(large, (450, 300), interpolation=cv2.INTER_AREA)
    assert ab_difference(resize(rehue.colorize(large), small.shape) / 255, rehue.colorize(small)) < 1


def test_bytes_shorts_and_floats_get_the_same_color():
    expected = rehue.colorize(FIRST[0])
    assert np.abs(rehue.colorize(FIRST[0] * np.uint16(257)) / 257 - expected).max() < 0.51
    assert np.abs(rehue.colorize(FIRST[0] / np.float32(255)) * 255 - expected).max() < 0.51


def test_night_and_a_blank_matte_stay_near_neutral():
    picture = grey(photo())
    assert colorfulness(rehue.colorize(picture // 7)) < 2.5
    picture[:, 300:460] = 128
    assert lab(rehue.colorize(picture))[:, 310:450, 1].max() < 4


def test_bars_stay_neutral_and_do_not_change_the_picture():
    picture = grey(photo())
    result = rehue.colorize(np.pad(picture, ((0, 0), (200, 200), (0, 0)), constant_values=10))
    assert (result[:, :190] == 10).all()
    assert ab_difference(result[:, 200:-200], rehue.colorize(picture)) < 2.5


def test_the_streaming_api_matches_the_engine_and_reads_lazily(forward):
    frames = iter(FIRST + SECOND + SECOND[:1] * 400)
    results = rehue.colorize_frames(frames)
    assert_same({index: next(results) for index in range(10)}, forward)
    assert len(list(frames)) > 100


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (241, 321), (1024, 8), (30, 40, 2), (30, 40, 4)])
@pytest.mark.parametrize("kind", [np.uint16, np.float64])
def test_any_shape_and_type_comes_back_alike(shape, kind):
    result = rehue.colorize(np.ones(shape, kind))
    assert (result.shape, result.dtype) == ((*shape[:2], 4 if len(shape) == 3 else 3), kind)
