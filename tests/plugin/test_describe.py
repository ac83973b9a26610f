import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ofx_host import PROFILES, Profile

from rehue.color.spaces import SHORT_NAMES
from rehue.edits.document import Edits, Key, Stroke
from rehue.errors import InputError
from rehue.plugin import parameters, stored, wire
from rehue.settings import TABLE

STORED_IDS = """amount saturation warmth shadows quality recolor model device colorspace view colorspace_name
source_file frame_offset tool color size reach reference reference_frame edits_file export_file edits"""


def described(host):
    return {name: host.objects[handle] for name, handle in host.descriptor.parameters.items()}


def test_every_setting_is_a_parameter_and_the_look_can_be_keyframed(host):
    found = described(host)
    assert {setting.id for setting in TABLE} <= set(found)
    animated = {name for name, each in found.items() if each.get("OfxParamPropAnimates") == [1]}
    assert animated == {"amount", "saturation", "warmth", "shadows"}


def test_what_projects_store_keeps_its_name_and_place():
    assert set(STORED_IDS.split()) <= set(parameters.PARAMETERS)
    assert " ".join(parameters.SPACES).startswith("auto rec709 srgb linear acescg acescct davinci log named")
    assert set(SHORT_NAMES) <= set(parameters.SPACES)
    packed = (
        "rehue1.eAFVT9sKgzAMffcrSvfqpBN98VdERqkRi9pKrIMh/vuSqmMrlOZckpxuiZCdx0kHWQmJ0K9wh9aGRaakvAA"
        "X6x1JD4azHiEEILjtjM1KvkrUDQPnw/OPWHr/Iw/wjt5EiI0ubUU98aiCmgkuAf0Al+U0ET9Y15JLGj965FB8TkT0L"
        "VeF6rqvgLq1K09RmeLM0Y2gTR+58qJmb92R7vCIWmV5mVJb2RzM8ewMuKQifnO2JqwYg257sicfettP0g"
    )
    assert stored.unpack(packed) == Edits((Key(4, (Stroke(((0.25, 0.5),), "#2040ff"),)),))


def test_labels_fit_flame_and_numbers_have_the_ranges_that_resolve_needs(host):
    for name, each in described(host).items():
        assert len(each["OfxPropLabel"][0]) <= 12, name
        if each["OfxParamPropType"] in ([b"OfxParamTypeDouble"], [b"OfxParamTypeInteger"]):
            limits = [
                each[f"OfxParamProp{limit}"][0]
                for limit in ("Min", "DisplayMin", "Default", "DisplayMax", "Max")
            ]
            assert limits == sorted(limits) and len(set(map(type, limits))) == 1, name


def test_color_management_is_declared_only_to_a_host_that_has_it(open_host):
    for profile in (PROFILES["nuke"], Profile(manages_color=True)):
        host = open_host(profile)
        declared = host.objects[host.descriptor.properties]
        assert ("OfxImageEffectPropColourManagementStyle" in declared) == profile.manages_color


def test_a_scan_loads_no_numeric_library():
    code = (
        "import sys, rehue.plugin.worker, rehue.plugin.describe as d; [d.record(a) for a in d.ACTIONS];"
        "sys.exit(' '.join({'numpy', 'numba', 'cv2', 'onnxruntime', 'scipy'} & set(sys.modules)) or None)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()))
def test_values_cross_the_wire_unchanged(values):
    assert wire.decode(wire.encode(*values)[4:]) == values


@given(st.text(min_size=1), st.integers(0, 120))
def test_damaged_stored_edits_are_refused_or_read_whole(damage, at):
    edits = Edits((Key(4, (Stroke(((0.25, 0.5),)),)),))
    packed = stored.pack(edits)
    assert "=" not in packed
    with pytest.raises(InputError):
        stored.unpack(packed[:at])
    try:
        assert stored.unpack(packed[:at] + damage + packed[at:]) == edits
    except InputError as error:
        assert "damaged" in str(error)
