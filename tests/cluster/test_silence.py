"""A link that is cut ends the job."""

import pytest
from conftest import needs_ucx
from networks import Lab
from silence import ENDS, TIMEOUT, errors_after_cut, start, wire

pytest_plugins = ["conftest", "hosts", "networks"]
pytestmark = [needs_ucx, pytest.mark.parametrize("lab", ["built_with"], indirect=True)]


def test_a_cut_with_data_in_flight_names_both_ends(lab: Lab) -> None:
    wire(lab)
    errors = errors_after_cut(lab, start(lab, "stream"), TIMEOUT)
    assert any(f"UCX lost its connection {ends} (no answer in 3 s" in errors for ends in ENDS)
