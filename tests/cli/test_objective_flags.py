"""Each command with each flag for an objective: it works, or it says which command has the flag."""

import json

import openpyxl
import pytest

from gym_dp.cli import main

# Resting pays 1 and working 3, for ever. The column Discount could be taken for gamma.
SHOP = """state,action,next_state,probability,reward,spend,Discount
open,rest,open,1,1,0,0.1
open,work,open,1,3,2,0.1
"""
COMMANDS = {
    "watch": "shop.csv --save shop.png",
    "check": "shop.csv",
    "compare": "shop.csv --planner value_iteration --seeds 1 --jobs 1 --out runs.xlsx",
    "sensitivity": "shop.csv --action work --from 0 --to 2 --points 3 --jobs 1",
    "estimate": "moves.csv",
}
TAKEN_BY = {
    "--minimize": set(COMMANDS),
    "--criterion average": {"compare", "sensitivity"},
    "--horizon 2": {"watch", "sensitivity"},
    **{
        flag: set()
        for flag in (
            "--temperature 1",
            "--limit spend=1",
            "--reach open",
            "--then shop.csv",
            "--final open=1",
        )
    },
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.csv").write_text(SHOP)
    (tmp_path / "moves.csv").write_text("state,action,reward,next_state\nopen,rest,1,open\n")


@pytest.mark.parametrize(
    ("flags", "value", "rules"),
    [
        ("", 6, ["always: work"]),
        ("--minimize", 2, ["always: rest"]),
        ("--horizon 2 --final open=8", 3 + 1.5 + 2, ["always: work"]),
        ("--then shop.csv", 4.5, ["always: work"]),
        ("--limit spend=1", 0.25 * 6 + 0.75 * 2, ["always: rest (75%) or work (25%)"]),
    ],
)
def test_solve_gives_the_rules_of_each_objective(flags, value, rules, capsys):
    assert main(f"solve shop.csv --gamma 0.5 --rules --json {flags}".split()) == 0
    answer = json.loads(capsys.readouterr().out)
    assert (answer["start_value"], answer["rules"]) == (pytest.approx(value), rules)


@pytest.mark.parametrize("command", COMMANDS)
def test_another_command_takes_a_flag_or_refuses_it_by_name(command, capsys):
    for flag, commands in TAKEN_BY.items():
        settled = 'columns={"gamma":None}' if "average" in flag else "--gamma 0.5"
        status = main(f"{command} {COMMANDS[command]} {settled} {flag}".split())
        complaint = capsys.readouterr().err
        if command in commands:
            assert status == 0, complaint
        else:
            assert status == 2 and f"{flag.split()[0]} is an option of gym-dp solve" in complaint
    if command == "compare":
        assert openpyxl.load_workbook("runs.xlsx").active["A2"].value == "shop.csv"


def test_only_a_typed_gamma_settles_a_doubtful_discount(capsys):
    assert main(["solve", "shop.csv"]) == 2
    assert '"Discount" holds 0.1' in capsys.readouterr().err
