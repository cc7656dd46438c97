import base64
import html
import io
import json
import os
import re
import subprocess
import sys
import tracemalloc

import gymnasium as gym
import nbclient
import nbformat
import numpy as np
import pytest
from PIL import Image, ImageSequence

import gym_dp as dp
from gym_dp.view.export.gif import write_gif
from gym_dp.view.export.player import animation_html
from gym_dp.view.pictures import style

SMALL = {"size": (480, 320)}


def frames_of(file):
    with Image.open(file) as image:
        return [np.asarray(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def test_a_gif_reads_back_as_its_frames():
    random = np.random.default_rng(0)
    first = random.integers(0, 256, (100, 3), np.uint8)[random.integers(0, 100, (30, 40))]
    second = first.copy()
    second[5:9, 20:33:2] = 1, 2, 3
    ramp = np.repeat(style.shade(np.arange(40), 0, 39)[None], 30, axis=0) - random.integers(
        0, 4, (30, 40, 3), np.uint8
    )
    write_gif(file := io.BytesIO(), [(first, 0.5), (second, 0.1), (second, 0.1), (ramp, 2.0)])
    frames = frames_of(file)
    assert np.array_equal(frames[:3], [first, second, second])
    assert np.abs(frames[3].astype(int) - ramp).max() <= 16
    assert [frame.info["duration"] for frame in ImageSequence.Iterator(Image.open(file))] == [
        500,
        100,
        100,
        2000,
    ]


def test_a_gif_is_written_without_keeping_its_frames():
    frames = ((np.full((100, 100, 3), shade, np.uint8), 0.1) for shade in range(200))
    write_gif(io.BytesIO(), [next(frames)])
    tracemalloc.start()
    write_gif(io.BytesIO(), frames)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 * 100 * 100 * 3


def test_a_gif_of_playing_takes_the_agent_to_the_goal(tmp_path, agent_x):
    path = dp.watch(
        gym.make("DPGrid-v0", map=["S..T"]), save=tmp_path / "run.gif", episodes=1, panel=False, **SMALL
    )
    frames = frames_of(path)
    places = [agent_x(frame) for frame in frames]
    goal = np.argwhere((frames[0] == style.GOAL).all(axis=2))[:, 1].mean()
    assert (np.diff(places) > -1).all() and len(set(np.round(places))) > 12
    assert places[0] < 100 and places[-1] == pytest.approx(goal, abs=3)


def test_a_gif_of_planning_is_thinned_and_ends_on_the_png(tmp_path):
    env = gym.make("DPGrid-v0", map=["T...."], slip=0.9)
    gif, png = (
        dp.watch(env, planner="value_iteration", save=tmp_path / name, **SMALL) for name in ("a.gif", "a.png")
    )
    frames = frames_of(gif)
    assert 30 < len(frames) <= 80 < dp.value_iteration(env).sweeps
    assert np.abs(frames[-1].astype(int) - frames_of(png)[0]).mean() < 1


def test_an_agent_that_never_arrives_gives_a_short_gif(tmp_path):
    path = dp.watch(gym.make("DPGrid-v0", map=["S.T"]), lambda _: 0, save=tmp_path / "stuck.gif", **SMALL)
    assert len(frames_of(path)) < 300


def test_with_no_display_it_writes_a_new_gif_and_says_where(tmp_path):
    (tmp_path / "DPGrid-v0.gif").write_text("mine")
    script = (
        "import gymnasium as gym, gym_dp as dp; dp.watch(gym.make('DPGrid-v0'), episodes=1, size=(480, 320))"
    )
    variables = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    variables |= {} if sys.platform == "linux" else {"SDL_VIDEODRIVER": "dummy"}
    result = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=variables, capture_output=True, text=True
    )
    new = tmp_path / "DPGrid-v0-2.gif"
    assert (result.stdout, result.stderr) == ("", f"There is no display, so the animation is in {new}\n")
    assert (tmp_path / "DPGrid-v0.gif").read_text() == "mine" and len(frames_of(new)) > 3


def test_a_failure_leaves_the_old_file(tmp_path):
    (path := tmp_path / "run.gif").write_text("mine")
    with pytest.raises(ZeroDivisionError):
        dp.watch(gym.make("DPGrid-v0"), lambda state: state // 0, save=path)
    assert path.read_text() == "mine" and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"save": "run.mp4"}, r"must end in \.gif or \.png"),
        ({"save": "nowhere/run.gif"}, "there is no folder nowhere"),
        ({"planner": "value_itration"}, 'did you mean "value_iteration"'),
        ({"plannner": "rtdp"}, "plannner"),
        ({"view": "Q"}, "view is 'Q'"),
        ({"every": "trial"}, "every is 'trial'"),
        ({"size": (10**6, 10**6)}, "size is"),
        ({"episodes": 0}, "episodes is 0"),
        ({"gamma": 1.5}, "gamma is 1.5"),
        ({"gamma": 1}, "gamma"),
        ({"gamma": 1, "planner": "value_iteration"}, "gamma"),
        ({"agent": "value_iteration"}, "an agent is"),
        ({"agent": [0, 0, 0]}, r"shape \(3,\)"),
    ],
)
def test_mistakes_are_named_and_write_nothing(options, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises((ValueError, TypeError, FileNotFoundError), match=message):
        dp.watch(gym.make("RecyclingRobot-v0"), **{"save": "run.gif"} | options)
    assert not list(tmp_path.iterdir())


def test_a_solution_for_another_model_is_refused():
    with pytest.raises(ValueError, match="for 2 states and 3 actions, but this model has 16 and 4"):
        dp.watch(gym.make("DPGrid-v0"), dp.solve(gym.make("RecyclingRobot-v0")))


def test_a_notebook_shows_models_solutions_and_animations(tmp_path):
    cells = [
        "import gymnasium as gym, gym_dp as dp; env = gym.make('DPGrid-v0'); env.mdp",
        "dp.solve(env)",
        "dp.watch(env, episodes=1, size=(480, 320))",
    ]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    (model,), (solution,), (animation,) = (cell.outputs for cell in notebook.cells)
    assert "16 states" in model.data["text/html"] and "data:image/png" in solution.data["text/html"]
    assert "data:image/gif" in animation.data["text/html"] and not list(tmp_path.iterdir())


def test_labels_stay_text_in_html_and_tables_stay_short():
    table = {f"<script>{k}": {"<i>": [(1.0, f"<script>{k + 1}", 1.0, k == 999)]} for k in range(1000)}
    page = dp.solve(table)._repr_html_()
    assert "<script>" not in page and "<i>" not in page
    assert "<td>&lt;script&gt;0</td><td>&lt;i&gt;</td><td>1000</td>" in page and page.count("<tr>") < 20


def test_a_notebooks_animation_stops_at_each_move_and_keeps_names_as_text(viewer):
    env = type('"><b>', (dp.TabularEnv,), {})(gym.make("DPGrid-v0", map=["S.T"]).mdp)
    page = animation_html(viewer(env).screen, SMALL["size"], episodes=1)
    assert "<b>" not in page
    frames = json.loads(html.unescape(re.search('frames="(.*?)"', page)[1]))
    assert sum(frame["stop"] for frame in frames) == 4 < len(frames)  # The start, two moves, and the end.
    gif = base64.b64decode(re.search('base64,(.*?)"', page)[1])
    alone = gif[: frames[0]["bytes"][1]] + b";"
    assert np.array_equal(frames_of(io.BytesIO(alone)), frames_of(io.BytesIO(gif))[:1])
