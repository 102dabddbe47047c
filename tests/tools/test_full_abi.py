"""The tests of the adapters with the real libraries that the quick tests leave out."""

import pytest
import test_abi
from conftest import Weft
from families import INTEL_MPI, MPICH_5, MVAPICH, Family
from test_abi import (  # noqa: F401
    test_every_constant_has_the_value_of_the_real_header,
    test_every_public_symbol_of_the_real_library_is_exported,
    test_extensions_answer_or_are_refused_by_name,
    test_floats_of_16_bits_are_reduced_and_keep_their_handles,
    test_handles_constants_and_callbacks_despite_a_run_path_and_in_children,
    test_the_real_cxx_bindings_run_on_top)


@pytest.fixture(params=[MPICH_5, MVAPICH], ids=str)
def family(request: pytest.FixtureRequest) -> Family:
    return request.param


def test_every_public_symbol_of_intel_s_library_is_exported(weft: Weft) -> None:
    test_abi.test_every_public_symbol_of_the_real_library_is_exported(weft, INTEL_MPI)
