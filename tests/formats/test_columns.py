"""Which columns of a table are read, and that none is dropped silently."""

import ast
import io
import re

import pandas as pd
import pytest

import gym_dp as dp
from gym_dp.formats import from_frame

FOUR = "state,action,next_state,probability"


@pytest.fixture
def load(tmp_path):
    def load_text(text, name="shop.csv", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return dp.load(tmp_path / name, **options)

    return load_text


def advice(load, text):
    """The models that each `columns=` in the message leads to."""
    with pytest.raises(dp.ModelError) as refusal:
        load(text)
    ways = re.findall(r"columns=(\{.*?\})", str(refusal.value))
    return [load(text, columns=ast.literal_eval(way)) for way in ways]


@pytest.mark.parametrize(
    ("name", "value"), [("riverswim_mdp.csv", 56687.648917), ("machine_replacement_mdp.csv", -69.56418)]
)
def test_craams_tables(shared_data, name, value):
    mdp = dp.load(shared_data / "craam" / name, gamma=0.99, start=0)
    assert dp.solve(mdp).start_value == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("name", ["shop.csv", "shop.txt"])
@pytest.mark.parametrize(
    "header",
    [
        "idstatefrom,idaction,idstateto,probability,reward",
        "From,Action,To,Prob,Rewards",
        "s,a,sp,p,r",
        "s,a,s',p,r",
        "state,action,state′,p,reward",
        f"{FOUR},reward,source,to",
    ],
)
def test_the_usual_headings(load, header, name):
    mdp = load(f"{header}\nx,go,y,1,5\ny,go,y,1,2", name)
    assert (mdp.state_labels, mdp.P[0][0]) == (("x", "y"), [(1.0, 1, 5.0, False)])


def test_any_headings_can_be_named(load):
    text = "Before,Do,State,Odds,Gain (€),Gain ($)\nx,go,y,1,5,6\ny,go,y,1,2,3"
    columns = {"state": "before", "action": "Do", "next_state": "State", "probability": "Odds"}
    columns["reward"] = "Gain ($)"
    for mdp in load(text, columns=columns), from_frame(pd.read_csv(io.StringIO(text)), columns=columns):
        assert mdp.P[0][0] == [(1.0, 1, 6.0, False)]
    with pytest.raises(dp.ModelError, match=r'no column "Since"\. Those not in use are "Before"'):
        load(text, columns=columns | {"state": "Since"})
    with pytest.raises(dp.ModelError, match="with keys among state, action"):
        load(text, columns={"Before": "state"})


@pytest.mark.parametrize(
    "headings", ["origin,action,next_stat", "state1,action,state2", "old,action,stateto"]
)
def test_a_hint_names_no_wrong_column(load, headings):
    with pytest.raises(dp.ModelError, match=r'no column "state": it needs.*columns=\{"state": "\.\.\."\}'):
        load(f"{headings},probability,reward\nx,go,x,1,5")


@pytest.mark.parametrize("other", ["cost", "Fuel cost (€)", "rewards", "reward 2", "penalty", "r"])
def test_a_second_column_of_money_is_ignored_or_subtracted_only_when_asked(load, other):
    ways = advice(load, f"{FOUR},reward,{other}\nx,go,x,1,5,2")
    assert [mdp.rows.reward[0] for mdp in ways] == [5, 3, -2]


def test_a_cost_alone_is_minimised(load):
    assert load(f"{FOUR},cost\nx,go,x,1,2").minimize
    assert not load(f"{FOUR},cost\nx,go,x,1,2", minimize=False).minimize
    assert [mdp.rows.reward[0] for mdp in advice(load, f"{FOUR},fuel cost\nx,go,x,1,2")] == [-2]
    assert load(f"{FOUR},reward,cost\nx,go,x,1,5,2", columns={"cost": "cost"}).rows.reward[0] == -2


@pytest.mark.parametrize("heading", ["over", "terminatd"])
def test_a_column_that_may_end_episodes_can_be_taken_or_left(load, heading):
    ways = advice(load, f"{FOUR},reward,{heading}\nx,go,x,1,5,true")
    assert [mdp.P[0][0][0][3] for mdp in ways] == [True, False]


@pytest.mark.parametrize(
    "rest",
    ["note\nx,go,x,1,1,200", "why\nx,go,x,1,1,200,\nx,stay,x,1,0,idle", "who\nx,go,x,1,1,200\nx,stay,x,1,0"],
)
def test_a_number_that_spills_into_the_next_column_is_refused(load, rest):
    with pytest.raises(dp.ModelError, match='line 2: reward is "1", and the next cell "200"'):
        load(f"{FOUR},reward,{rest}")
    assert load(f"{FOUR},reward,{rest.replace('1,200', '1.0,200')}").rows.reward[0] == 1


@pytest.mark.parametrize(
    "rest", ["count\nx,go,x,1,1,200", "days\nx,go,x,1,1,3\nx,stay,x,1,0,", "cost note\nx,go,x,1,1,low"]
)
def test_a_column_of_something_else_is_ignored(load, rest):
    assert load(f"{FOUR},reward,{rest}").rows.reward[0] == 1


def test_two_tables_pasted_together_are_one(load):
    header = "State;Action;Next state;Probability;Reward;Terminated\n"
    mdp = load(f"{header}a;go;b;1;2;0,0\n{header}b;go;a;1;3;1,0\n")
    assert dp.solve(mdp).values.tolist() == [5, 3]


FIVE = f"{FOUR},reward\na,go,a,1,1\n"


@pytest.mark.parametrize(
    "below",
    [
        f"{FOUR},cost\na,fix,a,1,10",
        "next_state,action,state,probability,reward\na,fix,a,1,10",
        *(
            f"\n{row}"
            for row in ("a;fix;a;1;100", '"a,fix,a,1,100"', "a fix a 1 100", "beta = 0.5", "start: b")
        ),
    ],
)
def test_what_matters_below_a_table_is_not_skipped(load, below):
    with pytest.raises(dp.ModelError, match=r"line [34]"):
        load(f"{FIVE}{below}\n")


def test_a_repeated_header_makes_no_notes_of_an_unused_column(load):
    header = f"{FOUR},cost,spend\n"
    assert load(f"{header}a,go,b,1,1,0\n{header}b,go,a,1,2,0\n").n_states == 2


@pytest.mark.parametrize(
    ("one", "other", "chosen"),
    [
        ("Wear,Next wear", "Season,Next season", {}),
        ("Wear,Next wear", "Season,Next season", {"state": "Wear"}),
        ("Wear,Next wear", "Season,New season", {}),
        ("Condition,Condition after", "Inspection,Next inspection", {}),
        ("Stock,Next stock", "From,To", {}),
    ],
)
def test_two_pairs_that_could_be_the_state_need_both_columns_named(load, one, other, chosen):
    text = f"{one},{other},action,probability,reward\na,b,x,x,go,1,5\nb,a,x,x,go,1,0\n"
    with pytest.raises(dp.ModelError, match="may be the state, or a part of it"):
        load(text, columns=chosen)
    named = dict(zip(("state", "next_state"), one.split(","), strict=True))
    assert load(text, columns=named).state_labels == ("a", "b")


@pytest.mark.parametrize("notes", ["Source", "Target"])
def test_a_column_of_notes_is_not_half_of_the_state(load, notes):
    text = f"Wear,Next wear,{notes},action,probability,reward\na,b,log,go,1,5\nb,a,log,go,1,0\n"
    assert load(text).state_labels == ("a", "b")


def test_the_advice_for_a_previous_state_keeps_the_direction(load):
    with pytest.raises(dp.ModelError, match='"state": "Previous state", "next_state": "State"'):
        load("Previous state,Action,State,probability,reward\na,go,a,1,1\n")
