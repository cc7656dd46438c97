import zipfile
from datetime import datetime

import gymnasium as gym
import openpyxl
import pandas as pd
import pytest

import gym_dp as dp
from gym_dp.cli import main

HEADER = ["State", "Action", "Next state", "Probability", "Reward (€)", "Terminated"]
ROWS = [[1, "run", 1, 0.75, 1.25], [1, "run", 2, 0.25, 1.25], ["2", "sell", "sold", 1, 8, True]]
P = {0: [(0.75, 0, 1.25, False), (0.25, 1, 1.25, False)], 1: [(1, 2, 8, True)]}


@pytest.fixture
def saved(tmp_path):
    def save(edit=lambda sheet: None, xml=(b"", b""), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (sheets or {"Model": [HEADER, *ROWS]}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        edit(sheet)
        book.save(tmp_path / "draft.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "draft.xlsx") as draft,
            zipfile.ZipFile(tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as final,
        ):
            for name in draft.namelist():
                final.writestr(
                    name, draft.read(name).replace(*xml) if "sheets/" in name else draft.read(name)
                )
        return tmp_path / "book.xlsx"

    return save


def assert_is_the_machine(mdp):
    assert mdp.state_labels == ("1", "2", "sold")
    assert {state: mdp.P[state][state] for state in P} == P


def test_titles_blank_rows_notes_and_percentages(saved):
    def edit(sheet):
        sheet["E5"].number_format = "0%"
        sheet["XFD900"] = "stray"

    rows = [HEADER, ROWS[0], [], ROWS[1], [*ROWS[2][:3], "100%", *ROWS[2][4:]], ["Total", None, None, 2]]
    mdp = dp.load(
        saved(
            edit,
            Notes=[["state", "action"]],
            Model=[["Machine"], ["gamma", 0.9], [], *([None, *row] for row in rows)],
        )
    )
    assert_is_the_machine(mdp)
    assert mdp.gamma == 0.9


def test_merged_cells_count_in_each_row_and_blank_ones_do_not(saved):
    assert_is_the_machine(dp.load(saved(lambda sheet: [sheet.merge_cells(f"{at}2:{at}3") for at in "ABE"])))
    with pytest.raises(dp.ModelError, match='sheet "Model", row 4: state is empty'):
        dp.load(saved(Model=[HEADER, ROWS[0], [], [None, *ROWS[1][1:]], ROWS[2]]))


def test_a_formula_counts_as_its_saved_result(saved):
    def formula(sheet):
        sheet["D3"] = "=1-D2"

    def with_result(result):
        return saved(formula, xml=(b"<f>1-D2</f><v />", b"<f>1-D2</f>" + result))

    assert_is_the_machine(dp.load(with_result(b"<v>0.25</v>")))
    for result in b"", b"<v>0</v>":
        with pytest.raises(dp.ModelError, match="cell D3 holds a formula that was never worked out"):
            dp.load(with_result(result))
    with pytest.raises(dp.ModelError, match="cell B1 holds a formula"):
        dp.load(saved(Model=[["gamma", "=1/1.05"], HEADER, *ROWS]))
    with pytest.raises(dp.ModelError, match='cell B2 shows the error "#REF!"'):
        dp.load(saved(lambda sheet: sheet.cell(2, 2, "#REF!")))


def test_several_tables_need_a_sheet(saved, capsys):
    other = [HEADER, [datetime(2024, 1, 2), "stay", "2024-01-02", 1, 3]]
    path = saved(**{"2024": other, "Winter": [HEADER, *ROWS]})
    with pytest.raises(dp.ModelError, match=r'sheets "2024", "Winter".*sheet="2024"'):
        dp.load(path)
    for sheet in "winter", 1:
        assert_is_the_machine(dp.load(path, sheet=sheet))
    with pytest.raises(dp.ModelError, match='no sheet "Summer"; it has "2024", "Winter"'):
        dp.load(path, sheet="Summer")
    assert main(["solve", str(path), "sheet=2024", "--gamma", "0.5"]) == 0
    assert "start value 6," in capsys.readouterr().out


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ((b"<sheetData>", b"<sheetData>" + b" " * 2**26), "unpacks to"),
        ((b'<row r="4"', b'<row r="2000000000"'), "has over 1,048,576 rows"),
        ((b"</sheetData>", b"<"), "damaged"),
    ],
    ids=["bomb", "far row", "damaged"],
)
def test_a_workbook_that_is_too_large_or_damaged_is_refused(saved, xml, message):
    with pytest.raises(dp.ModelError, match=message):
        dp.load(saved(xml=xml))


@pytest.mark.parametrize(
    ("headings", "wrong_hint"),
    [
        (["here", "action", "state2", "p", "r"], '"state": "state2"'),
        (["s", "a", "to", "p", "cost centre"], '"cost": "cost centre"'),
    ],
)
def test_a_hint_suggests_no_wrong_column(headings, wrong_hint):
    with pytest.raises(dp.ModelError, match="has no column") as caught:
        dp.MDP.from_frame(pd.DataFrame([["x", "go", "x", 1, "north"]], columns=headings))
    assert wrong_hint not in str(caught.value)


def test_a_saved_policy_keeps_text_as_text_and_reads_back(tmp_path):
    labels = ["=1+1", "#REF!", "007", "a\x1bb", 10**17 + 1, 3]
    dp.solve({label: {"@go": [(1.0, label, 1.5, True)]} for label in labels}).save(tmp_path / "policy.xlsx")
    _, *rows = openpyxl.load_workbook(tmp_path / "policy.xlsx").active.rows
    assert [row[0].value for row in rows] == ["=1+1", "#REF!", "007", "a\\x1bb", "100000000000000001", 3]
    assert [[cell.data_type for cell in row] for row in rows[:5]] == [["s", "s", "n"]] * 5
    grid = gym.make("DPGrid-v0")
    dp.solve(grid).save(tmp_path / "policy.xlsx")
    assert dp.evaluate_policy(grid, pd.read_excel(tmp_path / "policy.xlsx")).values[:4] == pytest.approx(
        [0, -1, -2, -3]
    )


@pytest.mark.parametrize(
    ("name", "value"), [("H1", "I1"), ("G1", "H1"), ("H3", "I3"), ("G2", "H2"), ("J9", "K9")]
)
def test_gamma_beside_the_table_is_read(saved, name, value):
    def beside(number):
        def edit(sheet):
            sheet[name], sheet[value] = "gamma", number

        return saved(edit)

    assert_is_the_machine(mdp := dp.load(beside(0.9)))
    assert mdp.gamma == 0.9
    with pytest.raises(dp.ModelError, match=f"cell {value} holds a formula"):
        dp.load(beside("=1/1.05"))


@pytest.mark.parametrize("name", ["Discount", "Discount rate"])
def test_a_discount_is_not_guessed_to_be_gamma(saved, name):
    with pytest.raises(dp.ModelError, match=f'row 1: "{name}" is 0.05, which could be gamma'):
        dp.load(path := saved(Model=[[name, 0.05], HEADER, *ROWS]))
    assert dp.load(path, gamma=0.9).gamma == 0.9
    with pytest.raises(dp.ModelError, match=f'column "{name}" holds 0.1, which could be gamma'):
        dp.load(path := saved(Model=[[*HEADER, name], [*ROWS[0], None, 0.1], *ROWS[1:]]))
    assert [dp.load(path, columns={"gamma": heading}).gamma for heading in (name, None)] == [0.1, 1]
    assert dp.load(path, gamma=0.9).gamma == 0.9
    assert dp.load(saved(Model=[[*HEADER, name], [*ROWS[0], None, 0.1], ROWS[1], [*ROWS[2], 0.2]])).gamma == 1


@pytest.mark.parametrize(
    "names", [("Wear", "Next wear"), ("Current grade", "Next grade"), ("From condition", "To condition")]
)
def test_the_state_may_go_by_a_name_of_its_own(saved, names):
    header = [names[0], "Action", names[1], *HEADER[3:]]
    assert_is_the_machine(dp.load(saved(Model=[header, *ROWS])))
    assert_is_the_machine(dp.load(saved(Model=[header, *ROWS]), columns={"state": names[0]}))


def test_a_state_of_two_parts_is_not_taken_for_either(saved):
    header = ["Wear", "Action", "Next wear", *HEADER[3:], "Age", "Next age"]
    with pytest.raises(dp.ModelError, match="or a part of it"):
        dp.load(saved(Model=[header, *ROWS]))


def test_footnotes_are_skipped_but_no_half_written_row_and_no_discount(saved):
    assert_is_the_machine(dp.load(saved(Model=[HEADER, *ROWS, [], ["Notes"], ["Prices of 2024, with tax."]])))
    for below in [["3"]], [[], ["3", "run"]], [[], ["gamma: 0.9"]], [[], ["Discounted at 5%"]]:
        with pytest.raises(dp.ModelError, match="is empty; every row needs"):
            dp.load(saved(Model=[HEADER, *ROWS, *below]))


def test_a_measure_may_be_renamed(saved):
    rows = [["Parts and labour ($)", *HEADER], *([4 * at, *row] for at, row in enumerate(ROWS))]
    mdp = dp.load(saved(Model=rows), measures={"spend": "Parts and labour"}, start="1")
    # The first state is left after four steps on average, each spending 0.25 * 4.
    assert dp.outcomes(mdp, dp.solve(mdp)).measures == {"spend": pytest.approx(4 + 8)}
    with pytest.raises(dp.ModelError, match=r'no column "budget"; it has .*"Parts and labour \(\$\)"'):
        dp.load(saved(Model=rows), measures=["budget"])
    with pytest.raises(dp.ModelError, match="optimised cannot be a measure too"):
        dp.load(saved(Model=rows), measures=["reward"])


def test_the_parts_of_a_workbook_may_have_other_names(saved, tmp_path):
    def renamed(text):
        return text.replace(b"workbook.xml", b"workbook2.xml").replace(b"sheet1.xml", b"model.xml")

    path = saved(lambda sheet: sheet.merge_cells("B2:B3"))
    with zipfile.ZipFile(path) as usual, zipfile.ZipFile(tmp_path / "online.xlsx", "w") as other:
        for name in usual.namelist():
            content = renamed(usual.read(name)).replace(b'Target="/xl/work', b'Target="work')
            other.writestr(renamed(name.encode()).decode(), content)
    assert_is_the_machine(dp.load(tmp_path / "online.xlsx"))
