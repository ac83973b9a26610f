"""The color space of a host's pictures."""

from rehue.color import spaces
from rehue.plugin.host import SOURCE, Host

_FINISHED = (
    "ofx_display_sdr",
    "srgb_display",
    "rec1886_rec709_display",
    "srgb_tx",
    "g22_rec709_tx",
    "g24_rec709_tx",
    "camera_rec709",
    "ofx_raw",
    "Raw",
    "data",
)
_MEANINGS = {
    # As on the command line, finished Rec.709 pictures are taken as they look, whatever their gamma.
    **dict.fromkeys(_FINISHED, spaces.DISPLAY),
    # These name only a family of spaces, whose most common member has to do.
    "ofx_scene_linear": "linear",
    "ofx_scene_log": "acescct",
    "ofx_display_hdr": "rec2100_pq_display",
}


def source_space(host: Host, chosen: str) -> str:
    space = chosen
    if chosen == "auto":
        named = host.get(SOURCE, "OfxImageClipPropColourspace", "")
        space = _MEANINGS.get(named, named) or ("linear" if host.works_in_linear else spaces.DISPLAY)
    spaces.check(space)
    return space
