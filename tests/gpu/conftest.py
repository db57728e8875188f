"""Every CUDA path, with tiny random weights and no download. Each file sets the marker `gpu`."""

import os

import pytest


@pytest.fixture(scope="session")
def device():
    """`cuda`, unless VLB_TEST_DEVICE=cpu asks for a rehearsal. A missing GPU is never a skip."""
    import torch

    name = os.environ.get("VLB_TEST_DEVICE", "cuda")
    if name.startswith("cuda") and not torch.cuda.is_available():
        pytest.fail("torch finds no CUDA GPU; VLB_TEST_DEVICE=cpu rehearses these tests", False)
    return name
