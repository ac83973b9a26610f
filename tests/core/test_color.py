import numpy as np
import PyOpenColorIO as ocio
import pytest
import skimage.color
from footage import grey, lab, photo
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rehue import Settings
from rehue.color import spaces
from rehue.color.bars import Box
from rehue.color.chroma import Chroma
from rehue.color.lab import lab_to_srgb, srgb_to_lab, srgb_to_linear
from rehue.color.paint import paint
from rehue.color.picture import BT601, BT709, RgbPicture, YuvPicture
from rehue.color.proxy import full_lab, make_proxy
from rehue.color.resize import resize
from rehue.errors import InputError, UsageError

PLAIN = Settings(shadows=0)
colors = arrays(np.float32, (5, 7, 3), elements=st.floats(0, 1, width=32))
ab_values = st.floats(-110, 110)


def flat(a, b):
    terms = np.zeros((4, 8, 8), np.float32)
    terms[2], terms[3] = a, b
    return Chroma(terms, Box(0, 8, 0, 8))


def painted(picture, chroma, settings=PLAIN, out=None):
    out = out or picture.blank()
    paint(picture, chroma, settings, out)
    return out


@given(colors)
def test_lab_agrees_with_scikit_image_and_inverts(rgb):
    assert np.abs(srgb_to_lab(rgb) - skimage.color.rgb2lab(rgb)).max() < 0.03
    assert np.abs(full_lab(RgbPicture(rgb)) - srgb_to_lab(rgb)).max() < 2e-3
    assert np.abs(lab_to_srgb(srgb_to_lab(rgb)) - rgb).max() < 1e-4


@given(colors, ab_values, ab_values, st.floats(0, 1))
def test_painting_keeps_lightness_and_stays_in_gamut(rgb, a, b, amount):
    result = painted(RgbPicture(rgb), flat(a, b), Settings(amount=amount)).pixels
    assert np.abs(lab(result) - lab(rgb))[..., 0].max() < 2e-3
    assert -1e-5 < result.min() <= result.max() < 1 + 1e-5


@given(st.floats(40, 70), st.floats(-15, 15), st.floats(-15, 15))
def test_a_color_in_gamut_is_reproduced(lightness, a, b):
    source = lab_to_srgb(np.full((3, 3, 3), [lightness, 0, 0]))
    assert np.abs(lab(painted(RgbPicture(source), flat(a, b)).pixels) - [lightness, a, b]).max() < 0.01


def test_every_16_bit_level_survives_where_the_result_is_neutral():
    ramp = np.arange(2**16, dtype=np.uint16).reshape(256, 256, 1)
    assert (painted(RgbPicture(ramp), flat(0, 0)).pixels == ramp).all()


@pytest.mark.parametrize("full_range", [False, True])
def test_every_10_bit_level_survives_in_yuv(full_range):
    ramp, neutral = np.arange(1024, dtype=np.uint16).reshape(32, 32), np.full((16, 16), 512, np.uint16)
    result = painted(YuvPicture((ramp, neutral, neutral), 10, full_range=full_range), flat(0, 0))
    assert (result.planes[0] == ramp).all()
    assert (np.stack(result.planes[1:]) == 512).all()


@pytest.mark.parametrize(("matrix", "codes"), [(BT601, [81, 90, 240]), (BT709, [63, 102, 240])])
def test_red_has_its_standard_yuv_codes(matrix, codes):
    red = RgbPicture(np.full((5, 5, 3), [255, 0, 0], np.uint8))
    planes = tuple(np.zeros(shape, np.uint8) for shape in [(5, 5), (3, 3), (3, 3)])
    result = painted(red, None, out=YuvPicture(planes, matrix=matrix))
    assert [np.unique(plane).tolist() for plane in result.planes] == [[code] for code in codes]


@pytest.mark.parametrize("kind", [np.float16, np.float32])
def test_floats_beyond_white_and_black_survive_and_come_out_finite(kind):
    values = np.array([[-0.1, 1.5, 15.8, np.nan, np.inf]], kind)[..., None]
    result = painted(RgbPicture(values, "linear"), flat(30, 30)).pixels
    assert np.allclose(result[0, :3], values[0, :3], rtol=1e-3)
    assert np.isfinite(result).all()


@pytest.mark.parametrize("kind", [np.uint8, np.uint16, np.float16, np.float32])
def test_alpha_is_kept_and_premultiplied_color_has_no_fringe(kind):
    white = np.iinfo(kind).max if np.dtype(kind).kind == "u" else 1
    alpha = np.linspace(0.5, 1, 6).reshape(1, 6, 1)
    pixels = (np.dstack([0.5 * alpha] * 3 + [alpha]) * white).astype(kind)
    result = painted(RgbPicture(pixels, premultiplied=True), flat(20, 10)).pixels
    assert (result[..., 3] == pixels[..., 3]).all()
    straight = result[..., :3].astype(np.float32) / result[..., 3:]
    assert np.abs(lab(straight)[..., 1:] - [20, 10]).max() < 1.5


def test_padded_and_upside_down_rows_read_the_same():
    picture = photo()[:40, :50]
    expected = painted(RgbPicture(picture.copy()), flat(9, -9)).pixels
    assert (painted(RgbPicture(picture), flat(9, -9)).pixels == expected).all()
    assert (painted(RgbPicture(picture[::-1]), flat(9, -9)).pixels[::-1] == expected).all()


@given(st.integers(1, 900), st.integers(1, 900), st.integers(0, 255))
def test_a_flat_picture_of_any_size_has_a_flat_proxy(height, width, level):
    proxy = make_proxy(RgbPicture(np.full((height, width, 1), level, np.uint8)))
    assert np.abs(proxy.lightness * 100 - srgb_to_lab(np.full(3, level / 255))[0]).max() < 0.01


def test_chroma_follows_an_edge_finer_than_its_own_grid():
    lightness = np.where(np.arange(256) < 132, 0.3, 0.7).astype(np.float32)[None].repeat(64, axis=0)
    true = np.dstack([np.where(lightness < 0.5, 30.0, -30.0)] * 2)
    coarse = resize(true, (8, 32))
    guided = Chroma.fit(coarse, lightness, Box(0, 64, 0, 256)).at(lightness)
    assert np.abs(guided - true).mean() < 0.4 * np.abs(resize(coarse, true.shape) - true).mean()


@pytest.mark.parametrize("space", ["linear", "acescg", "acescct", "davinci", "log"])
def test_other_spaces_give_the_same_color_in_their_own_encoding(space):
    display = (0.15 + grey(photo()[::8, ::8]) * np.float32(0.7 / 255)).repeat(3, axis=2)
    band = np.ascontiguousarray(np.moveaxis(srgb_to_linear(display), -1, 0))
    spaces.from_linear(band, space)
    result = painted(RgbPicture(np.dstack(list(band)), space), flat(8, 12))
    assert np.abs(full_lab(result) - lab(painted(RgbPicture(display), flat(8, 12)).pixels)).mean() < 0.1


@pytest.mark.parametrize("space", ["ACEScg", "ACEScct", "ADX10", "ARRI LogC4", "sRGB - Display"])
def test_conversions_agree_with_opencolorio_itself(space):
    config = ocio.Config.CreateFromFile("ocio://studio-config-v2.1.0_aces-v1.3_ocio-v2.3")
    exact = config.getProcessor(space, "lin_rec709_srgb").getOptimizedCPUProcessor(ocio.OPTIMIZATION_LOSSLESS)
    random = np.random.default_rng(0)
    codes = (random.uniform(0.1, 0.8, (500, 1)) + random.normal(0, 0.02, (500, 3))).astype(np.float32)
    band, expected = np.ascontiguousarray(codes.T[:, None]), codes.copy()
    exact.applyRGB(expected)
    spaces.to_linear(band, space)
    assert np.allclose(band[:, 0].T, expected, rtol=1e-3, atol=1e-4)
    spaces.from_linear(band, space)
    assert np.abs(band[:, 0].T - codes).max() < 1e-4


def test_warmth_saturation_and_shadows_do_what_they_say():
    source = RgbPicture(lab_to_srgb(np.array([[[60, 0, 0], [12, 0, 0]]])))

    def ab(**settings):
        return lab(painted(source, flat(5, 5), Settings(**settings)).pixels)[0, :, 1:]

    assert np.allclose(ab(saturation=2)[0], 10, atol=0.01)
    assert ab(warmth=1)[0, 1] > 15 > -5 > ab(warmth=-1)[0, 1]
    assert (ab(shadows=1)[1] < 0.6 * ab(shadows=0)[1]).all()


def test_bad_pictures_and_spaces_are_named():
    with pytest.raises(InputError, match="int64"):
        RgbPicture(np.zeros((2, 2, 3), np.int64))
    with pytest.raises(InputError, match="40000x1"):
        RgbPicture(np.zeros((1, 40000, 1), np.uint8))
    with pytest.raises(UsageError, match="unknown color space 'sRBG'"):
        spaces.check("sRBG")
