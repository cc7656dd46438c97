import csv
import json
import os
import re
import shlex
import signal
import subprocess
import sys

import gymnasium as gym
import pytest
from PIL import Image

import gym_dp as dp
from gym_dp.cli import main

ROBOT = """state,action,next_state,probability,reward
high,search,high,0.9,2
high,search,low,0.1,2
high,wait,high,1,1
low,search,low,0.6,2
low,search,high,0.4,-3
low,wait,low,1,1
low,recharge,high,1,0
"""
ROBOT_VALUES = pytest.approx([18.348624, 16.513761], abs=2e-6)
COMMAND = [sys.executable, "-m", "gym_dp"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robot.csv").write_text(ROBOT)
    (tmp_path / "rounded.csv").write_text(ROBOT.replace("0.9,", "0.899,"))
    (tmp_path / "room.txt").write_text("S..\n.#T\n")
    return tmp_path


@pytest.fixture
def run(capsys):
    def run_command(line, status=0):
        assert main(line.split()) == status
        out = capsys.readouterr().out
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run_command


def test_help_version_and_list(run):
    assert all(command in run("") for command in ("list", "solve", "watch", "check", "compare"))
    assert run("--version").split() == ["gym-dp", dp.__version__]
    listed = run("list --json")
    assert set(dp.IDS) <= set(listed["environments"])
    assert all(name in run("list") for section in listed.values() for name in section)
    assert "heads" in run("list Gambler-v0")


def test_solve_prints_the_solution(run):
    assert "-9 -8 -7 -6" in " ".join(run("solve DPGrid-v0 layout=penalty").split())


@pytest.mark.parametrize(
    "line",
    [
        "DPGrid-v0 step_reward=-2 map=S..,.#T",
        "DPGrid-v0 --step-reward -2 --map room.txt",
        '--step-reward=-4/2 DPGrid-v0 map=["S..",".#T"]',
        "room.txt step-reward=-2",
    ],
)
def test_arguments_take_any_natural_form(run, line):
    assert run(f"solve {line} --json")["start_value"] == pytest.approx(-6)


@pytest.mark.parametrize(
    ("line", "value"),
    [
        ("FrozenLake-v1 --gamma 0.99", 0.5420259),
        ("FrozenLake-v1 gamma=0.99 --planner policy-iteration", 0.5420259),
        ("FrozenLake-v1 --horizon 100", 0.7441903),
        ("FrozenLake-v1 is_slippery=false desc=SF,HG --gamma 0.5", 0.5),
        ("CliffWalking --start 0,0", -14),
        ("CliffWalking --planner q_learning --episodes 500 --seed 1", -13),
        ("DPGrid-v0 --start 5 --planner evaluate_policy", -18),
        ("DPGrid-v0 layout=penalty --start 0,3", -5),
        ("Blackjack-v1", -0.0431131),
        ("robot.csv --gamma 0.9 --start low", 16.513761),
        (
            "robot.csv --gamma 0.9 --start high --planner value_iteration --with max_sweeps=2",
            3.782,
        ),
        ('robot.csv --gamma 0.9 --start {"high":0.5,"low":0.5}', (18.348624 + 16.513761) / 2),
        ("rounded.csv --normalize --horizon 1 --start high", 2),
    ],
)
def test_options_reach_the_model_and_the_planner(run, line, value):
    assert run(f"solve {line} --json")["start_value"] == pytest.approx(value, abs=2e-6)


def test_tol_decides_when_to_stop(run):
    assert (
        1e-3 < run("solve RecyclingRobot-v0 --planner value_iteration --tol 0.1 --json")["error_bound"] <= 0.1
    )


def test_seed_chooses_the_maze(run):
    expected = dp.solve(gym.make("DPGrid-v0", layout="maze", size=9, seed=3)).values
    assert run("solve DPGrid-v0 layout=maze size=9 --seed 3 --json")["values"] == pytest.approx(expected)


def test_json_is_valid_with_infinite_values(run):
    result = run("solve DPGrid-v0 map=T.#.,..#. --json")
    assert list(map(float, result["values"])) == [0, -1, 0, -float("inf"), -1, -2, 0, -float("inf")]


def test_from_a_spreadsheet_to_a_policy_table_and_a_saved_solution(run, folder):
    run("solve robot.csv --gamma 0.9 --out policy.csv --save solution.npz")
    rows = list(csv.DictReader((folder / "policy.csv").read_text().splitlines()))
    assert [(row["state"], row["action"]) for row in rows] == [("high", "search"), ("low", "recharge")]
    assert [float(row["value"]) for row in rows] == ROBOT_VALUES
    assert run("solve solution.npz --json")["values"] == ROBOT_VALUES


def test_markup_in_a_label_stays_text_in_the_terminal(run, folder):
    (folder / "robot.csv").write_text(ROBOT.replace("high", "[red]high[/]").replace("low", "\x1b[2Jlow"))
    printed = run("solve robot.csv --gamma 0.9")
    assert "[red]high[/]" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solv", "No such command"),
        ("solve", "name an environment or a file"),
        ("solve DPGird-v0", 'did you mean "DPGrid-v0"'),
        ("solve absent.csv", "absent.csv: No such file"),
        ("solve DPGrid-v0 penalty", 'unexpected "penalty"'),
        ("solve DPGrid-v0 --slpi 0.2", 'no argument "slpi"; did you mean "slip"'),
        ("solve DPGrid-v0 --horizn 3", 'did you mean "--horizon"'),
        ("solve DPGrid-v0 slip=0.1 slip=0.2", "slip is given twice"),
        ("solve DPGrid-v0 --gamma 1.5", "gamma is 1.5"),
        ("solve DPGrid-v0 --gamma high", "--gamma"),
        ("solve DPGrid-v0 --planner value", "there is no planner"),
        ("solve DPGrid-v0 --planner rtdp --horizon 3", "cannot plan for a horizon"),
        ("solve DPGrid-v0 --with quickly", "--with takes name=value"),
        ("solve DPGrid-v0 --start 9,9", "grid of 4 by 4"),
        ("solve DPGrid-v0 --normalize", "is for a transition table"),
        ("solve FrozenLake-v1 map_name=9x9", "could not be made"),
        ("solve CartPole-v1", "has no model"),
        ("solve robot.csv", "gamma"),
        ("solve robot.csv slip=0.2", 'no option "slip"'),
        ("solve robot.csv max_sweeps=2", "goes after --with"),
        ("solve rounded.csv", "pass --normalize"),
        ("solve robot.csv --gamma 0.9 --start hihg", 'did you mean "high"'),
        ("solve robot.csv --gamma 0.9 --out ./robot.csv", "the file that is being read"),
        ("solve robot.csv --gamma 0.9 --out policy.ods", "must end in"),
        ("solve robot.csv --gamma 0.9 --out no/policy.csv", "there is no folder"),
        ("watch DPGrid-v0 --save run.mp4", "must end in"),
        ("check rounded.csv", "rounded.csv, lines 2-3"),
        ("compare DPGrid-v0 --with alhpa=0.1", "alhpa"),
    ],
)
def test_a_mistake_gives_one_line_and_loses_nothing(capsys, folder, line, message):
    assert main(line.split()) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert message in error
    assert (folder / "robot.csv").read_text() == ROBOT


@pytest.mark.parametrize(
    "line", ["room.txt", "robot.csv --gamma 0.5 --planner policy_iteration --with eval_sweeps=2"]
)
def test_watch_writes_a_picture(run, line):
    run(f"watch {line} --save run.png")
    with Image.open("run.png") as picture:
        assert len(picture.convert("RGB").getcolors(2**24)) > 20


def test_watch_opens_a_map_file_as_a_grid_that_can_be_edited(run, monkeypatch):
    watched = []
    monkeypatch.setattr(dp, "watch", lambda source, *_, **__: watched.append(source))
    run("watch room.txt slip=0.2 --start 1,0")
    assert (watched[0].grid.slip, watched[0].mdp.start[3]) == (0.2, 1)


def test_check_fails_only_where_step_differs(run, folder, monkeypatch):
    assert "agrees" in run("check FrozenLake-v1 --steps 2000")
    assert "2 states, 3 actions, 7 transitions" in run("check robot.csv")
    (folder / "my_lake.py").write_text(
        "import gymnasium as gym\n"
        "gym.register('MyLake-v0', lambda: gym.wrappers.ClipReward(gym.make('FrozenLake-v1'), 0, 0.5))\n"
    )
    monkeypatch.setattr(gym.envs.registration, "registry", dict(gym.registry))
    monkeypatch.setattr(sys, "path", list(sys.path))
    result = run("check my_lake:MyLake-v0 --steps 2000 --json", status=1)
    assert {difference["state"] for difference in result["differences"]} == {14}


def test_compare_sweeps_settings_and_seeds(run, folder):
    line = (
        "compare robot.csv --planner value_iteration,sarsa --gamma 0.5,0.9 --episodes 3 --seeds 4,7 --jobs 1"
    )
    runs = run(f"{line} --json --out runs.csv")
    learned = [(row["gamma"], row["seed"]) for row in runs if row["method"] == "sarsa"]
    assert learned == [(0.5, 4), (0.5, 7), (0.9, 4), (0.9, 7)]
    assert max(row["value_error"] for row in runs if row["method"] == "value_iteration") <= 2e-6
    assert len((folder / "runs.csv").read_text().splitlines()) == len(runs) + 1
    summary = run(f"{line} --checkpoints 3 --save regret.svg").splitlines()
    assert (len(summary), summary[-1].split()[:5]) == (5, ["robot.csv", "sarsa", "0.9", "3", "2"])
    assert "<svg" in (folder / "regret.svg").read_text()


def test_a_small_solve_loads_no_heavy_library():
    script = "import sys, gym_dp.cli as c; c.main(['solve', 'DPGrid-v0']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    assert not {b"numba", b"scipy", b"pandas", b"pygame", b"matplotlib", b"joblib"} & set(loaded)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
def test_a_closed_pipe_is_quiet():
    read, write = os.pipe()
    os.close(read)
    done = subprocess.run([*COMMAND, "solve", "DPGrid-v0"], stdout=write, stderr=subprocess.PIPE, check=False)
    os.close(write)
    assert (done.returncode, done.stderr) == (141, b"")


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_is_quiet(folder):
    (folder / "announce.py").write_text("print('running', flush=True)")
    line = ["check", "announce:FrozenLake-v1", "--steps", "4000000"]
    with subprocess.Popen(
        [*COMMAND, *line],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().strip() == b""
        assert process.wait() in (130, -signal.SIGINT)  # A shell shows 130 for both.


def test_text_never_passes_for_true(capsys):
    assert main(["solve", "FrozenLake-v1", "is_slippery=no"]) == 2
    assert 'is_slippery is "no", but must be true or false' in capsys.readouterr().err


def test_the_input_is_not_overwritten_when_the_shell_leaves_the_tilde(run, folder, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(folder))
    run("solve ~/robot.csv --gamma 0.9 --out ~/robot.csv", status=2)
    assert (folder / "robot.csv").read_text() == ROBOT


def test_a_racetrack_is_built_with_the_discount_that_is_typed(run):
    built = dp.solve(gym.make("Racetrack-v0", gamma=0.9))
    assert run("solve Racetrack-v0 gamma=0.9 --json")["start_value"] == pytest.approx(built.start_value)


@pytest.mark.parametrize("command", ["solve", "solve --planner sarsa", "solve --planner rtdp", "compare"])
def test_costs_that_never_end_get_advice_and_no_file(run, folder, capsys, command):
    (folder / "costs.csv").write_text("s,a,sp,p,r\nup,run,up,1,-2\nup,idle,up,1,-1\n")
    assert main(f"{command} costs.csv --out p.csv".split()) == 2
    out, error = capsys.readouterr()
    assert (out, (folder / "p.csv").exists()) == ("", False)
    ways = re.findall(r"--\w+ [\d.]+", error)
    assert [run(f"solve costs.csv {way} --json")["start_value"] for way in ways] == pytest.approx([-20, -100])


def test_a_hopeless_start_is_explained(capsys):
    assert main(["solve", "DPGrid-v0", "map=T.#S"]) == 0
    assert "warning: the start is worth -inf" in capsys.readouterr().err


def test_a_uniform_policy_that_is_nearly_all_zeros_is_refused(folder, capsys):
    rows = "".join(f"{n},to {n},{n},1,-1\n" for n in range(10_001))
    (folder / "routes.csv").write_text("s,a,sp,p,r\n" + rows)
    assert main(["solve", "routes.csv", "--gamma", "0.9", "--planner", "evaluate_policy"]) == 2
    assert "10,001 states by 10,001 actions" in capsys.readouterr().err


def test_json_has_no_action_where_it_would_be_arbitrary(run):
    assert run("solve DPGrid-v0 map=T.#. --json")["policy"][1::2] == [3, None]
    assert run("solve DPGrid-v0 map=TS.. --planner rtdp --with heuristic=0,-1,-2,-3 --json")["policy"][
        1:
    ] == [3, None, None]


def test_advice_on_columns_can_be_pasted_into_a_shell(folder, capsys):
    (folder / "shop.csv").write_text("s,a,sp,p,reward,fuel cost\nup,run,up,1,5,2\n")
    assert main(["check", "shop.csv"]) == 2
    for way, value in zip(re.findall("columns='.*?'", capsys.readouterr().err), [5, 3, 2], strict=True):
        assert main(shlex.split(f"solve shop.csv {way} --horizon 1 --json")) == 0
        assert json.loads(capsys.readouterr().out)["start_value"] == value


@pytest.mark.parametrize("output", ["--json", "--out plan.npz --out plan.csv"])
def test_a_plan_too_large_to_list_is_refused_before_it_is_made(capsys, folder, output):
    assert main(f"solve robot.csv --horizon 100000000 {output}".split()) == 2
    assert "too large for a table" in capsys.readouterr().err
    assert not (folder / "plan.npz").exists()


def test_check_writes_marks_only_for_functions(run, folder):
    (folder / "lazy.py").write_text("def plan(env, gamma):\n    return [0.0] * len(env.P)\n")
    run("check lazy.py:plan --out marks.csv", status=1)
    (row,) = csv.DictReader((folder / "marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["file"], row["ok"]) == ("lazy.py", "False")
    run("check robot.csv --out marks.csv", status=2)
