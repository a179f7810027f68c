"""Several host devices, and two processes on loopback."""

import json
import os
import socket
import subprocess
import sys

import device_job
import numpy as np
import pytest
from oracle import assert_within_errors


def start(devices, *arguments):
    return subprocess.Popen(
        [sys.executable, device_job.__file__, *arguments],
        env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)},
        stdout=subprocess.PIPE,
        text=True,
    )


def lines_of(*processes):
    try:
        outputs = [process.communicate(timeout=120)[0] for process in processes]
    finally:
        for process in processes:
            process.kill()
    return [[line for line in text.splitlines() if "[Gloo]" not in line] for text in outputs]


def assert_agrees_with_one_device(line, devices):
    used, probabilities, errors = json.loads(line)
    alone, alone_errors = device_job.answers()
    assert used == devices
    assert_within_errors(np.array(probabilities), np.hypot(errors, alone_errors), alone)


def test_three_devices():
    [[line]] = lines_of(start(3))
    assert_agrees_with_one_device(line, 3)


@pytest.mark.parametrize(
    ("fate", "message"), [("strays", "different questions"), ("lost", "was lost")]
)
def test_two_processes_agree_until_one_fails(fate, message):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    first, second = lines_of(*[start(1, address, rank, fate) for rank in "01"])
    assert first[0] == second[0]
    assert_agrees_with_one_device(first[0], 2)
    assert message in first[1]
