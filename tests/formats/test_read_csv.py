import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gym_dp as dp
from gym_dp.formats.tables import read_csv

HEADER = "state,action,next_state,probability,reward"
MACHINE = f"""{HEADER},terminated
new,run,new,0.7,1200.5,false
new,run,worn,0.3,1200.5,false
worn,run,worn,0.625,800,false
worn,run,broken,0.375,-250.25,false
worn,service,new,1,-1500,false
broken,scrap,sold,1,300,true
"""
TABLE = {
    "new": {"run": [(0.7, "new", 1200.5, False), (0.3, "worn", 1200.5, False)]},
    "worn": {
        "run": [(0.625, "worn", 800, False), (0.375, "broken", -250.25, False)],
        "service": [(1, "new", -1500, False)],
    },
    "broken": {"scrap": [(1, "sold", 300, True)]},
}
EUROPEAN = MACHINE.replace(",", ";").replace(".", ",")
LINES = MACHINE.splitlines()


@pytest.fixture
def load(tmp_path):
    def load_text(text, **options):
        (path := tmp_path / "machine.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return dp.load(path, **options)

    return load_text


def requoted(text, **options):
    csv.writer(out := io.StringIO(), **options).writerows(csv.reader(text.splitlines(), delimiter=";"))
    return out.getvalue()


SAVED_AS = {
    "plain": MACHINE,
    "semicolons and decimal commas": EUROPEAN,
    "grouped thousands": EUROPEAN.replace("1200,5", "1.200,50 €").replace("-1500", "-1.500"),
    "spaced thousands": EUROPEAN.replace("1200", "1\u202f200"),
    "quoted decimal commas": requoted(EUROPEAN, quoting=csv.QUOTE_ALL),
    "tabs": MACHINE.replace(",", "\t"),
    "byte-order mark and CRLF": "\ufeff" + MACHINE.replace("\n", "\r\n"),
    "CR": MACHINE.replace("\n", "\r"),
    "no last line end": MACHINE.rstrip(),
    "header case and spacing": MACHINE.replace(LINES[0], " State ,ACTION,Next State,Prob.,Reward (€),Done"),
    "blank rows": MACHINE.replace("false\n", "false\n\n,,,,,\n  \n"),
    "title": 'sep=;\n"State, action and reward of a press";;\n\n' + EUROPEAN,
    "TRUE and FALSE": MACHINE.replace("true", "TRUE").replace("false", "FALSE"),
    "German truth values": EUROPEAN.replace("true", "WAHR").replace("false", "FALSCH"),
    "false left out": MACHINE.replace(",false", ""),
    "column order": "\n".join(",".join(reversed(line.split(","))) for line in LINES),
    "spaces": MACHINE.replace(",", " , "),
    "trailing separators": "\n".join([LINES[0], *(line + "," for line in LINES[1:])]),
    "index and notes": "\n".join(f"{at or ''},{line},note" for at, line in enumerate(LINES)),
    "fractions and percentages": MACHINE.replace("0.625", "5/8").replace("0.7", "70%"),
    "accounting": MACHINE.replace("-1500", '"($1,500)"').replace("-250", "−250"),
    "comments and a total": "\n".join([*LINES[:3], "# worn", *LINES[3:], "Total,,,4"]),
    "markdown": "\n".join(
        f"| {line.replace(',', ' | ')} |" for line in [LINES[0], "--," * 5 + "--", *LINES[1:]]
    ),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(load, way):
    mdp, expected = load(SAVED_AS[way]), dp.MDP.from_P(TABLE)
    assert (mdp.state_labels, mdp.action_labels) == (
        ("new", "worn", "broken", "sold"),
        ("run", "service", "scrap"),
    )
    assert mdp.P == expected.P
    assert (mdp.legal == expected.legal).all()


def test_labels_stay_labels(load):
    labels = ["NA", "007", "7", "1.0", "1", "null", "TRUE", "a,b", "#1", "-", "é"]
    mdp = load("\n".join([HEADER, *(f'"{label}",None,"{label}",1,1' for label in labels)]))
    assert (list(mdp.state_labels), mdp.action_labels) == (labels, ("None",))


def test_spellings_that_look_the_same_are_one_label(load):
    assert load(f"{HEADER}\nu\u0301 s,a,ú\xa0s\u200b,1,1").state_labels == ("ú s",)


def test_numbered_states_keep_their_numbers_and_floats_every_bit(load):
    mdp = load(f"{HEADER}\n10,0,2,1,0.1234567890123456789\n2,0,10,1,1e-320", start=10)
    assert (mdp.state_labels, mdp.start.tolist()) == (("2", "10"), [0, 1])
    assert mdp.rows.reward.tolist() == [1e-320, 0.1234567890123456789]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "0.375",
            "0.105",
            'machine.csv, lines 4-5: the probabilities of state "worn", action "run" sum to 0.73',
        ),
        ("service,new", "service,nwe", 'line 6: next_state is "nwe", which has no rows.*did you mean "new"'),
        ("300,true", "300,false", 'line 7: next_state is "sold".*put true in a column called terminated'),
        (
            "worn,service",
            "Worn,service",
            'line 6: state is "Worn", which nothing leads to; did you mean "worn"',
        ),
        ("new,run,worn", "new,rnu,worn", 'line 2: .* the rest is under state "new", action "rnu"'),
        ("0.3,", "nan,", "line 3: a probability .* is nan"),
        ("800", "#DIV/0!", 'line 4: reward is "#DIV/0!", but must be a number'),
        ("800", "1/0", 'line 4: reward is "1/0"'),
        ("800", "", "line 4: reward is empty"),
        ("worn,service", ",service", "line 6: state is empty"),
        ("true", "maybe", 'line 7: terminated is "maybe", but must be true or false'),
        ("0.625", "0,625", "line 4 has more cells than the header"),
        ("0.7,1200.5", "0,7,1200,5", "line 2 has more cells than the header"),
        ("0.3,1200.5", "0,3,1200,5", "line 3 has more cells than the header"),
        ("broken,scrap", '"broken,scrap', "line 7: a quotation mark is never closed"),
        ("300,true\n", "30", "line 7 stops before its last cell"),
        ("scrap", "sc\0rap", "line 7 holds a NUL"),
        ("probability", "probabilty", 'no column "probability"; is "probabilty" meant'),
        ("terminated", "terminatd", 'is "terminatd" meant'),
        ("terminated", "over", 'the column "over" holds true or false'),
        (MACHINE, f"{HEADER},end\na,go,b,1,1,\nb,go,a,1,1,yes", 'the column "end" holds true or false'),
        ("terminated", "Reward", '2 columns for "reward"'),
        ("reward", "fuel cost", "to find the cheapest policy"),
        (LINES[0], "", "has no header"),
        (MACHINE, HEADER, "a header but no transitions"),
        (MACHINE, " \n", "is empty"),
    ],
)
def test_a_slip_is_named_with_its_line(load, old, new, message):
    with pytest.raises(dp.ModelError, match=message):
        load(MACHINE.replace(old, new))


def test_line_numbers_count_titles_blank_rows_and_breaks_inside_cells(load):
    with pytest.raises(dp.ModelError, match="lines 7, 9: "):
        load(f'Title\n\n{HEADER},note\n\na,go,a,1,0,"two\nlines"\nb,go,a,0.5,0\nb,stay,b,1,0\nb,go,b,0.2,0\n')


@pytest.mark.parametrize("cell", ["1.250", "1,250"])
def test_a_number_that_could_be_read_in_two_ways_is_not_guessed(load, cell):
    text = f"{HEADER.replace(',', ';')}\na;go;a;1;{cell}"
    with pytest.raises(dp.ModelError, match=r"line 2: reward is .*could be .*decimal="):
        load(text)
    assert {load(text, decimal=mark).rows.reward[0] for mark in ".,"} == {1.25, 1250}
    assert load(text, decimal=cell[1]).rows.reward[0] == 1.25


def test_in_a_comma_separated_file_only_a_comma_is_in_doubt(load):
    assert load(f"{HEADER}\na,go,a,1/1,1.250").rows.reward[0] == 1.25
    with pytest.raises(dp.ModelError, match=r"could be 1250 or 1\.25"):
        load(f'{HEADER}\na,go,a,1,"1,250"')


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(load, encoding):
    data = MACHINE.replace("worn", "usé").encode(encoding)
    with pytest.raises(dp.ModelError, match=r"not UTF-8 text.*encoding="):
        load(data)
    assert load(data, encoding=encoding).state_labels[1] == "usé"


def test_the_options_of_load(load, tmp_path):
    rounded = MACHINE.replace("0.7,", "0.69,")
    with pytest.raises(dp.ModelError, match="normalize=True"):
        load(rounded)
    mdp = load(rounded, normalize=True, gamma=0.5, start="worn")
    assert (mdp.P[0][0][0][0], mdp.gamma, mdp.start[1]) == (pytest.approx(69 / 99), 0.5, 1)
    with pytest.raises(TypeError, match='no option "normalise"; did you mean "normalize"'):
        load(MACHINE, normalise=True)
    with pytest.raises(FileNotFoundError):
        dp.load(tmp_path / "absent.csv")
    for name, message in ("book.xlsx", "CSV UTF-8"), ("table.dat", r"must end in one of \.csv"):
        (tmp_path / name).touch()
        with pytest.raises(dp.ModelError, match=message):
            dp.load(tmp_path / name)


def test_a_table_can_carry_its_discount_and_start(load):
    text = f"{HEADER},gamma,start probability\na,go,b,1,1,0.5,1/4\nb,go,a,1,1,,3/4\n"
    assert (load(text).gamma, load(text).start.tolist(), load(text, gamma=0).gamma) == (0.5, [0.25, 0.75], 0)
    with pytest.raises(dp.ModelError, match=r"line 3: gamma is .*one discount"):
        load(text.replace(",,", ",0.9,"))


def test_oversized_files_are_refused_before_they_are_parsed(load, tmp_path):
    with (path := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(read_csv.MOST_BYTES + 1)
    with pytest.raises(dp.ModelError, match="at most 1,073,741,824"):
        dp.load(path)
    with pytest.raises(dp.ModelError, match="100,000,000 cells"):
        load(HEADER + "," * 10_000 + "\n" * 20_000)


@settings(max_examples=150)
@given(st.integers(0, len(MACHINE)), st.integers(0, 12), st.text(',;"\n\r\t/.%-1eé\0', max_size=5))
def test_a_damaged_table_gives_a_model_or_a_model_error(tmp_path_factory, at, length, inserted):
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes((MACHINE[:at] + inserted + MACHINE[at + length :]).encode())
    try:
        mdp = dp.load(path)
    except dp.ModelError as error:
        assert "damaged.csv" in str(error)
    else:
        assert all(
            sum(o[0] for o in listed) == pytest.approx(1) for row in mdp.P.values() for listed in row.values()
        )


def test_a_benchmark_table_has_the_rows_that_the_csv_module_reads(shared_data):
    path = shared_data / "qvbs" / "consensus-2-2.steps_min.csv"
    mdp = dp.load(path)
    for row in csv.DictReader(path.read_text().splitlines()):
        outcome = (
            float(row["probability"]),
            int(row["next_state"]),
            float(row["reward"]),
            row["terminated"] == "true",
        )
        assert outcome in mdp.P[int(row["state"])][int(row["action"])]


def test_a_frame_is_read_like_a_file_and_left_as_it_was():
    frame = pd.read_csv(io.StringIO(MACHINE))
    before = frame.copy()
    for same in frame, frame.convert_dtypes(), frame.astype("category"), frame.set_index(["state", "action"]):
        assert dp.MDP.from_frame(same).P == dp.MDP.from_P(TABLE).P
    pd.testing.assert_frame_equal(frame, before)


def test_a_frames_labels_keep_their_types_and_its_errors_name_the_row():
    rows = [((0, 1), 5.5, 2, 1.0, 1.0), (2, 5.5, (0, 1), 1.0, 1.0)]
    frame = pd.DataFrame(rows, ["first", "second"], HEADER.split(","))
    mdp = dp.MDP.from_frame(frame, gamma=0.5)
    assert (mdp.state_labels, mdp.action_labels, mdp.gamma) == (((0, 1), 2), (5.5,), 0.5)
    with pytest.raises(dp.ModelError, match='row "second": reward is empty'):
        dp.MDP.from_frame(frame.assign(reward=[1, None]))


@pytest.mark.parametrize("title", ["gamma: 0.9", "Discount factor,0.9,,", '"γ";"0,9";;', ";Gamma = 0,9"])
def test_a_discount_above_the_header_is_not_skipped_as_a_title(load, title):
    assert load(f"Press 2\n{title}\n{MACHINE}").gamma == 0.9
    assert load(f"{title}\n{MACHINE}", gamma=0.5).gamma == 0.5
    with pytest.raises(dp.ModelError, match=r"it was 0\.9 before"):
        load(f"{title}\n{HEADER},discount factor\na,go,a,1,1,0.5")


def test_a_title_may_speak_of_discounts(load):
    assert load(f"Discount 2 for 1 offers\nDiscount: 5%\n{MACHINE}").gamma == 1


def test_a_comment_may_hold_a_comma(load):
    assert load(MACHINE + "# scrap, or sell\n").P == load(MACHINE).P


def test_a_table_with_tabs_may_be_called_txt_as_excel_does(load, tmp_path):
    (path := tmp_path / "machine.txt").write_text(MACHINE.replace(",", "\t"))
    assert dp.load(path).P == load(MACHINE).P


def test_a_map_called_csv_is_told_what_to_be_called(load):
    with pytest.raises(dp.ModelError, match=r"a map, end its name in \.txt"):
        load("S,.,.\n.,#,T\n")


@pytest.mark.parametrize("rows", [1, 2, 3])
def test_reading_in_chunks_changes_neither_the_model_nor_the_line_of_a_mistake(load, monkeypatch, rows):
    whole = load(MACHINE).P
    monkeypatch.setattr(read_csv, "ROWS_BETWEEN_INTERRUPTS", rows)
    assert all(whole == load(SAVED_AS[form]).P for form in ("plain", "false left out", "blank rows"))
    for at in range(1, len(LINES)):
        with pytest.raises(dp.ModelError, match=f"line {at + 1} has more cells"):
            load("\n".join([*LINES[:at], LINES[at] + ",1,2", *LINES[at + 1 :]]))


@pytest.mark.parametrize("slip", ["wron", "woorn", "worm", "wor"])
def test_a_slip_that_would_take_an_action_from_its_state_is_refused(load, slip):
    with pytest.raises(dp.ModelError, match=f'line 6: state is "{slip}".*did you mean "worn"'):
        load(MACHINE.replace("worn,service", f"{slip},service"))
    meant = f"{HEADER},start_probability\nworn,run,worn,1,1,\n{slip},service,worn,1,1,1"
    assert load(meant).state_labels == ("worn", slip)


@pytest.mark.parametrize("marks", [("x", ""), ("TRUE", "TRUE")])
def test_a_column_of_ticks_under_an_unknown_name_is_not_ignored(tmp_path, marks):
    path = tmp_path / "ticks.csv"
    path.write_text(
        "state,action,next_state,probability,reward,stop\na,go,b,1,1,{}\nb,go,a,1,1,{}\n".format(*marks)
    )
    with pytest.raises(dp.ModelError, match='"stop" holds true or false'):
        dp.load(path)


def rooms(name, count):
    return HEADER + "".join(f"\n{name(n)},go,{name((n + 1) % count)},1,-1" for n in range(count))


def lettered(number):
    return "".join(2 * "abcdefghij"[int(digit)] for digit in f"{number:05}")


@pytest.mark.parametrize("count", [900, 1100, 12_000])
@pytest.mark.parametrize(
    ("name", "slip"), [("room{}".format, "Room{}".format), (lettered, lambda n: lettered(n) + "x")]
)
def test_a_slip_is_found_in_a_table_of_any_size(load, count, name, slip):
    text, wrong, meant = rooms(name, count), slip(count - 5), name(count - 5)
    with pytest.raises(dp.ModelError, match=f'line {count + 2}: state is "{wrong}".*mean "{meant}"'):
        load(f"{text}\n{wrong},wait,{meant},1,0")
    assert load(f"{text}\n{wrong},go,{meant},1,0").n_states == count + 1


def test_a_misspelt_next_state_is_matched_with_its_own_twin(load):
    with pytest.raises(dp.ModelError, match='did you mean "room11000"'):
        load(rooms("room{}".format, 12_000).replace(",go,room11000,", ",go,Room 11000,"))


@pytest.mark.parametrize("title", ["gamma: 95%", "gamma = 0.9 a year", "Discount factor: 1.5"])
def test_a_discount_above_the_header_that_cannot_be_read_is_not_skipped(load, title):
    with pytest.raises(dp.ModelError, match=r"line 1: gamma is .*a number from 0 to 1"):
        load(f"{title}\n{MACHINE}")


def test_a_column_that_pandas_made_floats_names_the_same_states(load):
    for rows in "0,go,1.0,1,1\n1,go,0.0,1,2", "0.0,go,1,1,1\n1.0,go,0,1,2":
        mdp = load(f"{HEADER}\n{rows}")
        assert mdp.state_labels == ("0", "1") and mdp.P[1][0] == [(1, 0, 2, False)]
    assert load(f"{HEADER}\n1,go,1.0,1,1\n1.0,go,1,1,2").state_labels == ("1", "1.0")


@pytest.mark.parametrize("text", [f"{HEADER},,\na,go,a,1,1,gamma,0.9", f"Discount,0.05\n{MACHINE}"])
def test_what_may_be_gamma_is_asked_about(load, text):
    with pytest.raises(dp.ModelError, match=r"line \d: .* above the header; if not, pass columns="):
        load(text)
    assert load(text, gamma=0.5).gamma == load(f"gamma: 0.5\n{text}").gamma == 0.5
    assert load(text, columns={"gamma": None}).gamma == 1


def test_a_note_that_reads_gamma_is_no_setting(load):
    assert load(f"{HEADER},ray,dose,\na,gamma,a,1,1,gamma,0.3,").gamma == 1


def test_a_given_gamma_leaves_a_frames_discount_a_note():
    frame = pd.read_csv(io.StringIO(MACHINE)).assign(discount=0.1)
    assert dp.MDP.from_frame(frame, gamma=0.9).gamma == 0.9
