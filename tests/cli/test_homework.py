"""`FILE.py:FUNCTION` on the command line."""

import csv
import json
from pathlib import Path

import pytest

from gym_dp.cli import main
from gym_dp.cli.marking import mark

SUBMISSIONS = (Path(__file__).parent.parent / "analysis" / "submissions.py").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def submissions(tmp_path, monkeypatch):
    """Two students keep their work in files of the same name, and a third has a syntax error."""
    monkeypatch.chdir(tmp_path)
    for student, function in ("ann", "book"), ("bob", "no_copy"), ("cy", "1 2"):
        Path(student).mkdir()
        Path(student, "helpers.py").write_text(f"{SUBMISSIONS}\nplan = {function}\n", encoding="utf-8")
        Path(student, "hw.py").write_text("from helpers import *\nprint('imported')\n")


@pytest.fixture
def run(capsys):
    def run_command(line, status=0):
        assert main(line.split()) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in line else printed.out + printed.err

    return run_command


def test_solve_and_watch(run):
    found = run("solve DPGrid-v0 --planner ann/hw.py:shuffled_dict --json")
    assert found["values"][:4] == [0, -1, -2, -3] and found["converged"]
    assert "NOT CONVERGED" in run("solve DPGrid-v0 --planner bob/hw.py:plan")
    run("watch DPGrid-v0 --planner ann/hw.py:two_arrays --with tol=0.1 --save plan.png")
    assert Path("plan.png").exists()


def test_check_marks_one_or_a_class(run):
    assert "is right" in run("check ann/hw.py:evaluation --like evaluate-policy")
    assert "makes no copy" in run("check bob/hw.py:plan", 1)
    found = run("check */hw.py:plan --json", 1)
    assert [one["ok"] for one in found] == [True, False, False] and "SyntaxError" in found[2]["summary"]


def test_a_class_gets_a_mark_sheet_and_none_of_what_its_files_print(capsys):
    assert not mark(["[ab]*/hw.py:plan"], None, 5.0, False, Path("marks.csv"))
    printed = capsys.readouterr()
    assert [line[:10] for line in printed.out.splitlines()[:2]] == ["right  ann", "wrong  bob"]
    assert "imported" not in printed.out + printed.err
    ann, bob = csv.DictReader(Path("marks.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (Path(ann["file"]), ann["ok"].lower(), bob["ok"].lower()) == (Path("ann/hw.py"), "true", "false")
    assert "makes no copy" in bob["slip"]


def test_a_file_may_be_named_like_a_pattern(run):
    Path("ann/hw.py").rename("ann/hw[1].py")
    assert "is right" in run("check ann/hw[1].py:plan")


def test_what_a_function_prints_stays_out_of_the_json(run):
    (row,) = run("compare DPGrid-v0 --planner ann/hw.py:shuffled_dict --seeds 1 --jobs 1 --json")
    assert row["regret"] == 0


def test_compare_keeps_students_apart_in_other_processes(run):
    names = "ann/hw.py:plan,bob/hw.py:plan,ann/hw.py:four_actions"
    ann, bob, failed = run(
        f"compare FrozenLake8x8-v1 --gamma 0.9 --planner {names} --seeds 1 --jobs 2 --json", 1
    )
    assert ann["value_error"] < 1e-3 < 0.1 < bob["value_error"]
    assert "helpers.py, line 11, in <genexpr>: return sum(" in failed["error"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ann/hw.py:four_actions", "IndexError: list index out of range, at helpers.py, line 11"),
        ("ann/hw.py:forgets_to_return", "returned None"),
        ("cy/hw.py:plan", "SyntaxError: invalid syntax, at helpers.py"),
        ("ann/helpers.py:boook", 'did you mean "book"'),
        ("ann/helpers.py", "name the function too"),
        ("ann/hw.ipynb:plan", "is a notebook"),
        ("nobody.py:plan", "nobody.py: No such file"),
    ],
)
def test_a_mistake_takes_one_line(run, name, message):
    assert message in run(f"solve FrozenLake8x8-v1 --gamma 0.9 --planner {name}", 2)


def test_a_change_of_folder_stays_with_its_student(run, tmp_path):
    moves = "import os\nfrom helpers import *\nHERE = os.path.dirname(__file__)\nos.chdir(HERE)\n"
    Path("ann/hw.py").write_text(
        f"{moves}def plan(env, gamma):\n    os.chdir(HERE)\n    return book(env, gamma)\n"
    )
    ann, bob, _ = run("check */hw.py:plan --json", 1)
    assert ann["ok"] and "makes no copy" in bob["slip"] and Path.cwd() == tmp_path
