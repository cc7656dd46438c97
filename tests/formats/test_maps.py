"""Grid text, Moving AI maps and tracks: as people save them, when they are wrong, and when they are huge."""

import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gym_dp as dp
from gym_dp.envs.grid import Grid

pytestmark = pytest.mark.filterwarnings("ignore:the map has no goal")

WORLD = "slip: 0.2\nstep_reward: -0.04\n. . . +1\n. # P-2.5 -1\nS . . .\n"
PLAIN = "S..#\n.#P.\n...T\n"
OCTILE = "type octile\nheight 2\nwidth 3\nmap\n.@G\n.T.\n"
TRACK = "discount 1.0\nerrorProbability 0.2\nuseErrorIsWind 1\n---\n@@@@@\n@s  @\n@@ f@\n@@@@@\n"
SAMPLES = {"world.txt": WORLD, "plain.grid": PLAIN, "city.map": OCTILE, "bend.racetrack": TRACK}


@pytest.fixture
def load(tmp_path):
    def load(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return dp.load(tmp_path / name, **options)

    return load


def contents(mdp):
    return dict(mdp.P), mdp.start.tolist(), mdp.gamma


def test_what_the_samples_mean(load):
    world = load("world.txt", WORLD)
    assert world.P[2][2] == [(0.8, 6, -2.5, False), (0.1, 3, -0.04, False), (0.1, 1, -0.04, False)]
    assert world.P[7][0] == [(1.0, 7, -1.0, True)]
    city = load("city.map", OCTILE, start=(0, 2), goal=(1, 2))
    assert (city.n_actions, city.terminal.tolist()) == (8, [False, True, False, False, True, True])
    assert city.start.argmax() == 2
    assert load("plain.grid", PLAIN, start=4, gamma=0.5).start.argmax() == 4


SAVINGS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n") + " \t\n;;;\n",
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "indented": lambda text: "\t" + text.replace("\n", "\n\t"),
    "title": lambda text: "The maze from lecture 3\nExported: 2024-05-01\n\n" + text,
    "comment": lambda text: "# drawn for the exam\n" + text,
    "title in Latin-1": lambda text: ("Übungsblatt\n" + text).encode("latin-1"),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", SAMPLES)
def test_however_it_was_saved(load, name, saving):
    assert contents(load(name, SAVINGS[saving](SAMPLES[name]))) == contents(load(name, SAMPLES[name]))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("world.txt", "My world;;;\nSlip;0,2;;\nStep Reward;-0,04;;\n;;;\n.;.;.;1\n.;#;P-2,5;-1\nS;.;.;.\n"),
        ("world.txt", "sep=,\n,slip,.2\n,step_reward,-4E-2\n,.,.,.,1.00,\n,.,#,P-2.5,-1.00,\n,S,.,.,.,\n"),
        (
            "world.txt",
            '"slip","0.2"\n"step_reward","-0.04"\n".",".",".",1\n".","#","P-2.5",-1\n"S",".",".","."',
        ),
        ("world.txt", "SLIP = 0.2\nstep_reward\t-0.04\n.\t.\t.\t+1\n.\t#\tP-2.5\t-1\nS\t.\t.\t.\n"),
        ("world.txt", WORLD.replace(" ", "\xa0").replace("-", "−")),
        ("world.txt", "slip 0,2\nstep_reward -0,04\n.  .  .      +1\n.  #  P-2,5  -1\nS  .  .      .\n"),
        ("plain.grid", "S . . #\n. # P .\n. . . T"),
        ("plain.grid", "A B maze\n" + PLAIN),
        ("city.map", "Type  Octile\nWIDTH: 3\nHeight\t2\nMap\n.@G\n.T.\n"),
        (
            "bend.racetrack",
            TRACK.replace("1\n---", "TRUE\n# x\n-").replace("errorProbability 0.2", "ERROR PROBABILITY;0,2"),
        ),
        ("bend.racetrack", TRACK.replace("@s  @", "@s..@\n# a comment")),
    ],
)
def test_other_spellings(load, name, text):
    assert contents(load(name, text)) == contents(load(name, SAMPLES[name]))


@pytest.mark.parametrize(
    ("rows", "legend"),
    [
        (["S  ", "   ", "~#G"], {" ": ".", "~": -3, "G": "T"}),
        (["S00", "000", "219"], {0: ".", 1: "#", 2: "P-3", 9: "T"}),
        (["S . .", ". . .", "mud # goal"], {"mud": -3, "goal": "T"}),
        (["🙂⬜⬜", "⬜⬜⬜", "🔥🧱🏁"], {"🙂": "S", "⬜": ".", "🔥": -3.0, "🧱": "#", "🏁": "T"}),
        (np.array([[5, 0, 0], [0, 0, 0], [2, 1, 9]]), {5: "S", 0: ".", 1: "#", 2: -3, 9: "T"}),
    ],
)
def test_a_legend_gives_any_symbol_a_meaning(rows, legend):
    assert Grid.read(rows, legend).to_text().split() == ["S", ".", ".", ".", ".", ".", "P-3", "#", "T"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "T...\n\n...\n", "a.txt, line 3: the map is ragged: row 1 has 3 cells, but row 0 has 4"),
        ("a.txt", "T...\n..X.\n", 'line 2: row 1, column 2 holds "X", an unknown symbol'),
        ("a.txt", "Txyz\n....\n", 'line 1: row 0, column 1 holds "x"'),
        ("a.txt", "mud ice lava\nS . T\n", 'line 1: row 0, column 0 holds "mud"'),
        ("a.txt", "T.\x1b.\n", r'holds "\\x1b"'),
        ("a.txt", "S010\n000T\n", 'row 0, column 1 holds "0", a digit'),
        ("a.txt", "S 0 1\n0 0 T\n", "could be floor or an exit"),
        ("a.txt", ";S;T\n#;.;\n", "ragged"),
        ("a.txt", "S;;T\n", 'row 0, column 1 holds "", a blank'),
        ("a.txt", "S;1,000\n", "could mean 1000 or 1.000"),
        ("a.txt", "S +1e999\n", "too large"),
        ("a.txt", "S J0:5 T\n", "row 0, column 1 jumps to 0:5, which is a wall or off the map"),
        ("a.txt", "slipp: 0.2\nS.T\n", 'line 1: there is no setting "slipp"; did you mean "slip"'),
        ("a.txt", "discount 0.9\nS.T\n", 'there is no setting "discount"'),
        ("a.txt", "step-rewards: -2\nS.T\n", 'did you mean "step_reward"'),
        ("a.txt", "slip: 0.1\nslip: 0.2\nS.T\n", "line 2: slip was already given on line 1"),
        ("a.txt", "slip: 20%\nS.T\n", 'line 1: slip is "20%", which is not a number'),
        ("a.txt", "slip high\nS.T\n", 'line 1: slip is "high", which is not a number'),
        ("a.txt", "slip: 2\nS.T\n", "a.txt: slip is 2, but must be from 0 to 1"),
        ("a.txt", "slip: 0.2\n", "has no row of cells"),
        ("a.txt", "", "a.txt is empty"),
        ("a.txt", "S.T".encode("utf-16"), "not UTF-8 text"),
        ("a.map", OCTILE[:-4], "line 2: the height is 2, but 1 rows follow"),
        ("a.map", OCTILE[:-2], "line 6: the map is ragged"),
        ("a.map", OCTILE[:20], 'no "width" line'),
        ("a.map", OCTILE.replace("width 3", "width 4"), "line 5: row 0 has 3 cells, but the width is 4"),
        ("a.map", OCTILE.replace("G", "?"), r'row 0, column 2 holds "\?"'),
        ("a.map", OCTILE.replace("octile", "hex"), 'the type is "hex"'),
        ("a.racetrack", TRACK[:-6], "line 7: row 2, column 2 is on the edge"),
        ("a.racetrack", TRACK[:-3], "line 8: the map is ragged"),
        ("a.racetrack", TRACK[:30], "has no track"),
        ("a.racetrack", TRACK.replace("f@", "F@"), 'no finish cell, which is a small "f"'),
        ("a.racetrack", TRACK.replace("0.2", "1.2"), "line 2: errorProbability is 1.2"),
        ("a.racetrack", TRACK.replace("Wind 1", "Wind 2"), "must be 0 or 1"),
        ("a.racetrack", TRACK.replace("IsWind", "IsWnd"), 'did you mean "useErrorIsWind"'),
    ],
)
def test_a_mistake_is_named_with_its_place(load, name, content, message):
    with pytest.raises(dp.ModelError, match=message):
        load(name, content)


def test_a_missing_file_is_not_taken_for_a_row():
    with pytest.raises(FileNotFoundError, match=r"mase\.txt"):
        gym.make("DPGrid-v0", map="mase.txt")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.map", lambda: OCTILE.replace("height 2", "height 1000000000")),
        ("a.map", lambda: OCTILE.replace("2", "100000").replace("3", "100000")),
        ("a.txt", lambda: "\n" * 1_000_001),
        ("a.txt", lambda: ". " * 2_000_001),
        ("a.txt", lambda: ("." * 4097 + "\n") * 4097),
    ],
)
def test_an_oversized_map_is_refused_before_it_is_built(tmp_path, name, content):
    (tmp_path / name).write_text(content())
    tracemalloc.start()
    try:
        with pytest.raises(dp.ModelError, match="limit"):
            dp.load(tmp_path / name)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_a_huge_file_is_not_read(tmp_path):
    with (tmp_path / "huge.racetrack").open("wb") as file:
        file.truncate(2**28)
    with pytest.raises(dp.ModelError, match="over the limit of 67,108,864 characters"):
        dp.load(tmp_path / "huge.racetrack")


PIECES = [
    *' \t\n\r;,:"#@.STPCJsf+-019e\0\x1b\x85\ufeff²٣é',
    "",
    "1e999",
    "9" * 400,
    "nan",
    "wind ",
    "moves 8\n",
    "J0:0",
]
EDITS = st.lists(st.tuples(st.integers(0, 80), st.integers(0, 12), st.sampled_from(PIECES)), max_size=4)


@settings(max_examples=600)
@given(st.sampled_from(list(SAMPLES)), EDITS)
def test_a_damaged_file_gives_a_valid_model_or_a_short_error(name, edits):
    text = SAMPLES[name]
    for at, length, piece in edits:
        text = text[: at % (len(text) + 1)] + piece + text[at % (len(text) + 1) + length // 3 :]
    try:
        env = (
            gym.make("Racetrack-v0", track=text + "\n")
            if "race" in name
            else gym.make("DPGrid-v0", map=text + "\n")
        )
    except dp.ModelError as error:
        assert str(error).isprintable()
        assert len(str(error)) < 300
    else:
        # Plain dicts go through every check that the grid's builder skips.
        assert dp.MDP.from_P(dict(env.P)).n_states == env.mdp.n_states


@pytest.mark.parametrize(
    ("name", "scenarios", "count"),
    [
        ("maze-32-32-2.map", "maze-32-32-2-even-1.scen", 12),
        ("Berlin_0_256.map", "Berlin_0_256.map.scen", 3),
        ("maze512-32-0.map", "maze512-32-0.map.scen", 1),
    ],
)
def test_moving_ai_path_lengths(shared_data, name, scenarios, count):
    lines = (shared_data / "movingai" / scenarios).read_text().strip().splitlines()[1:]
    for line in lines[:: -(len(lines) // count)][:count]:
        *places, length = line.split()[4:]
        x, y, goal_x, goal_y = map(int, places)
        mdp = dp.load(shared_data / "movingai" / name, start=(y, x), goal=(goal_y, goal_x))
        assert dp.solve(mdp).start_value == pytest.approx(-float(length), rel=5e-6 if "512" in name else 1e-7)


@pytest.mark.filterwarnings("error")
def test_a_map_without_a_goal_says_how_to_give_one(load):
    load("city.map", OCTILE, goal=(0, 2))
    with pytest.warns(UserWarning, match=r"no goal.*goal=\(row, column\)"):
        load("city.map", OCTILE)


@pytest.mark.parametrize(
    ("name", "typed", "meant"), [("world.txt", "slp", "slip"), ("bend.racetrack", "eror", "error")]
)
def test_a_misspelt_option_gets_a_suggestion(load, name, typed, meant):
    with pytest.raises(TypeError, match=f'did you mean "{meant}"'):
        load(name, SAMPLES[name], **{typed: 0.1})


def test_a_maze_drawn_with_spaces_is_told_the_legend_that_reads_it(load):
    maze = "#####\n#S T#\n#####\n"
    with pytest.raises(dp.ModelError, match=r'line 2: .*legend=\{" ": "\."\}'):
        load("maze.txt", maze)
    assert dp.solve(load("maze.txt", maze, legend={" ": "."})).start_value == pytest.approx(-2)
