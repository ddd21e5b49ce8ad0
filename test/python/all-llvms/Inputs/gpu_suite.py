"""Launches on the mock driver of test/run."""

import os
import sys

import pytest

sys.path.append(os.environ["MOCK_CLIENT"])
client = __import__("mock_client")


@pytest.mark.parametrize("repeat", range(2))
def test_racy(repeat):
    client.racy()


@pytest.mark.parametrize("repeat", range(2))
def test_correct(repeat):
    client.large()
    client.machine_code()
