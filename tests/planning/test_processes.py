"""Threads, forks and Ctrl-C."""

import multiprocessing
import os
import signal
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import gym_dp as dp
from scripts.benchmarks import families

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def solved(_=None):
    model = families.garnet(5000, 0.9, 0)
    return dp.solve(dp.MDP.from_arrays(model.T, model.R, gamma=0.9), threads=2).values


def test_several_threads_solve_at_once():
    expected = solved()
    with ThreadPoolExecutor(4) as pool:
        assert all(np.array_equal(values, expected) for values in pool.map(solved, range(8)))


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_solves_after_its_parent_has():
    expected = solved()
    # Not `Pool`, which ends its workers by SIGTERM: once Gymnasium has rendered, SDL swallows that signal.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert np.array_equal(pool.submit(solved).result(timeout=120), expected)


@posix_only
@pytest.mark.parametrize("planner", ["value_iteration", "prioritized_sweeping", "rtdp", "linear_program"])
def test_ctrl_c_ends_a_long_run(planner):
    program = f"""
import os, signal, threading, gymnasium as gym, gym_dp as dp
signal.signal(signal.SIGINT, signal.default_int_handler)
env = gym.make("DPGrid-v0", map=["." * 500] * 499 + ["." * 499 + "T"], slip=0.2)
def interrupt_soon(step):
    if step.index == 0:
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
dp.{planner}(env, callback=interrupt_soon)
"""
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, timeout=120)
    assert "KeyboardInterrupt" in result.stderr
    assert result.returncode == -signal.SIGINT
