"""Random framing, camera motion and old-film damage for training pictures."""

import cv2
import numpy as np

from rehue.arrays import Array
from rehue.color.lab import RGB_TO_XYZ, linear_to_srgb, srgb_to_lab, srgb_to_linear
from rehue.color.resize import resize

Random = np.random.Generator


def reframe(
    frames: list[Array], aspect: float, shape: tuple[int, int], zoom: float, random: Random
) -> list[Array]:
    """One random flip and crop of `aspect`, at most `zoom` times closer, for all the 8-bit `frames`."""
    height, width = frames[0].shape[:2]
    aspect *= np.exp(random.uniform(-0.1, 0.1))
    tall = min(height, width / aspect) / zoom ** random.random()
    rows, columns = max(1, int(tall)), max(1, int(tall * aspect))
    top, left = int(random.triangular(0, 0.3, 1) * (height - rows)), int(random.random() * (width - columns))
    direction = random.choice([1, -1])
    return [
        resize(frame[top : top + rows, left : left + columns][:, ::direction], shape) / 255
        for frame in frames
    ]


def moving_camera(photo: Array, count: int, random: Random) -> list[Array]:
    """Frames of a steady pan, zoom and roll over a photo, from nearly still to brisk."""
    height, width = photo.shape[:2]
    pace = random.choice([0.3, 1, 1, 2.5])
    pan = random.normal(0, 0.006 * pace, 2) * width
    roll, zoom = random.normal(0, 0.25 * pace), random.normal(0, 0.005 * pace)
    frames = []
    for time in np.arange(count) - (count - 1) / 2:
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), roll * time, 1.04 + zoom * time)
        matrix[:, 2] += pan * time
        frames.append(cv2.warpAffine(photo, matrix, (width, height), borderMode=cv2.BORDER_REFLECT))
    return frames


def old_film(frames: list[Array], random: Random) -> list[Array]:
    """L / 100 of the sRGB `frames` as a worn print might show it. The stock is shared, the dirt is not."""
    sensitivity = RGB_TO_XYZ[1]
    if random.random() < 0.6:  # Early stocks saw mostly blue and green.
        sensitivity = random.dirichlet([1.5, 3, 1.5]).astype(np.float32)
    softness, grain = random.uniform(0, 1) ** 2 * 1.1, random.uniform(0, 1) ** 2 * 0.03
    black, white = random.uniform(-0.06, 0.1), random.uniform(0.8, 1.1)
    gamma, vignette = np.exp(random.normal(0, 0.17)), random.uniform(0, 1) ** 3 * 0.4
    height, width = frames[0].shape[:2]
    radius = np.linspace(-1, 1, height)[:, None] ** 2 + np.linspace(-1, 1, width) ** 2
    prints = []
    for frame in frames:
        grey = linear_to_srgb(srgb_to_linear(frame) @ sensitivity) ** gamma * (1 - vignette * radius / 2)
        grey = (black + (white - black) * grey) * random.normal(1, 0.03)
        grey = cv2.GaussianBlur(grey, (0, 0), softness + 0.01) + random.normal(0, grain, grey.shape)
        if random.random() < 0.15:
            grey[:, random.integers(width)] += random.normal(0, 0.2)
        if random.random() < 0.15:
            spot = int(random.integers(width)), int(random.integers(height))
            cv2.circle(grey, spot, int(random.integers(1, 3)), float(random.integers(2)), -1)
        prints.append(srgb_to_lab(grey.clip(0, 1)[..., None].repeat(3, axis=2))[..., 0] / 100)
    return prints
