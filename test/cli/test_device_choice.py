"""--device and Kokkos's variables, as far as they show on any build."""

import json

import pytest
from conftest import Kapbench


@pytest.mark.parametrize(
    ("name", "value"),
    [("KOKKOS_DEVICE_ID", "first"), ("KOKKOS_MAP_DEVICE_ID_BY", "rank"), ("KOKKOS_NUM_THREADS", "0")],
)
def test_a_bad_variable_is_named_where_kokkos_would_abort(kapbench: Kapbench, name: str, value: str) -> None:
    assert kapbench("info", env={name: value}, check=2).stderr.startswith(name)


@pytest.mark.parametrize("device", ["4096", "gpu0"])
def test_a_device_that_is_not_there_is_refused(kapbench: Kapbench, device: str) -> None:
    assert kapbench("info", "--device", device, check=2).stderr.startswith("--device")


def test_the_option_wins_and_kokkos_prints_nothing_of_its_own(kapbench: Kapbench) -> None:
    variables = {"KOKKOS_DEVICE_ID": "4096", "KOKKOS_PRINT_CONFIGURATION": "1", "KOKKOS_NUM_THREADS": ""}
    assert json.loads(kapbench("info", "--json", "--device", 0, env=variables).stdout)["devices"]
