import threading
import weakref

import gymnasium as gym
import pytest

import gym_dp as dp
from gym_dp.view.window.playback.timeline import Timeline


def robot_sweeps(seen):
    def plan(callback):
        def note(step):
            seen.append(weakref.ref(step))
            return callback(step)

        return dp.value_iteration(gym.make("RecyclingRobot-v0"), method="two-array", callback=note)

    return plan


def test_the_planner_is_held_just_past_the_step_on_show():
    seen = []
    timeline = Timeline(robot_sweeps(seen), 2)
    timeline.wait()
    assert timeline.step.values == pytest.approx([3.71, 1.9]) and len(seen) == 4 and not timeline.at_end
    timeline.close(patience=30)
    assert len(seen) == 4 and "gym_dp planner" not in [thread.name for thread in threading.enumerate()]


def test_memory_is_bounded_and_forgotten_steps_are_reached_again():
    seen = []
    timeline = Timeline(robot_sweeps(seen), room=10_000)
    timeline.finish()
    timeline.wait()
    assert timeline.solution.values == pytest.approx([18.348624, 16.513761])
    assert len(seen) > 100 and sum(step() is not None for step in seen) <= 10
    timeline.seek(3)
    timeline.wait()
    assert timeline.step.values == pytest.approx([5.1761, 3.339]) and timeline.solution is None
    assert [reading.step for reading in timeline.readings] == [0, 1, 2, 3]
    timeline.close(patience=30)
