"""The manual's code gives the values that it quotes, its commands work and its links lead somewhere."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from nbclient import NotebookClient
from PIL import Image

from gym_dp.cli import main
from gym_dp.view.window.display import SCREEN_VARIABLES

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FOUND_A_DIFFERENCE = 1
MACHINE = """state,action,next_state,probability,reward
new,run,worn,1,10
worn,run,worn,1,2
worn,service,new,1,-3
"""


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose_of(page):
    return BLOCK.sub("", text_of(page))


def program_of(page):
    """The page with all but its Python blanked, so that a traceback has the page's line numbers."""
    text, program = text_of(page), ""
    for block in BLOCK.finditer(text):
        if block[1] == "python":
            program += "\n" * (text.count("\n", 0, block.start(2)) - program.count("\n")) + block[2]
    return program


def commands_of(page):
    shells = [
        code for language, code in BLOCK.findall(text_of(page)) if language in ("sh", "bash", "console")
    ]
    lines = [line.removeprefix("$ ") for line in "".join(shells).replace("\\\n", " ").splitlines()]
    return [shlex.join(shlex.split(line, comments=True)) for line in lines if line.startswith("gym-dp ")]


def run_checking_comments(program):
    """In a process of its own, since a page may register environments or leave figures open."""
    command = [sys.executable, ROOT / "tests" / "quoted_values.py"]
    return subprocess.run(command, input=program, capture_output=True, encoding="utf-8")


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Where a reader with no display tries things out."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    for name in SCREEN_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture(scope="module")
def script():
    return runpy.run_path(str(ROOT / "scripts" / "draw_pictures.py"))


@pytest.mark.parametrize("page", [page for page in PAGES if program_of(page)], ids=name_of)
def test_python_blocks_run(page, empty_folder):
    run = run_checking_comments(program_of(page))
    assert run.returncode == 0, f"line numbers are those of {name_of(page)}\n{run.stderr[-3000:]}"


@pytest.mark.parametrize(
    ("line", "is_right"),
    [
        ("14 / 17  # 0.8235294, the chance of reaching the goal", True),
        ("14 / 17  # 0.8235295, the chance of reaching the goal", False),
        ("print(14 / 17)  # 0.83", False),
        ("[(1.0, 1, -1.0, False)]  # [(1.0, 1, -1.0, False)]", True),
        ("[(1.0, 1, -1.0, True)]  # [(1.0, 1, -1.0, False)]", False),
        ("-30.0, (0, 1), 92  # -30.0, (0, 1), 91", False),
        ("[1.0, 2.0]  # [1, 1]: a tie", False),
        ("'stay'  # \"leave\"", False),
        ("float('nan')  # -inf", False),
        ("3  # 2 of these are prose", True),
    ],
)
def test_a_wrong_quoted_value_is_noticed(line, is_right):
    run = run_checking_comments(f"\n{line}\n")
    assert (
        (run.returncode == 0)
        if is_right
        else ('"<page>", line 2' in run.stderr and "comment says" in run.stderr)
    )


@pytest.mark.parametrize("command", sorted({command for page in PAGES for command in commands_of(page)}))
def test_commands_work(command, empty_folder, capsys):
    (empty_folder / "machine.csv").write_text(MACHINE)
    (empty_folder / "moves.csv").write_text(
        "state,action,reward,next_state\nnew,run,1,worn\nworn,fix,0,new\n"
    )
    _, verb, *arguments = shlex.split(command)
    status = main([verb, *arguments])
    printed = capsys.readouterr()
    assert status in ((0, FOUND_A_DIFFERENCE) if verb == "check" else (0,)), printed.err
    assert printed.out or len(list(empty_folder.iterdir())) > 1


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose, broken = re.sub(r"`[^`]*`", "", prose_of(page)), []
    for link in re.findall(r'(?:\]\(|\b(?:src|href)=")([^)"\s]+)', prose):
        parts = urlsplit(link)
        target = page.parent / unquote(parts.path) if parts.path else page
        if not parts.scheme and not (
            target.exists() and (not parts.fragment or parts.fragment in anchors_of(target))
        ):
            broken.append(link)
    assert not broken


def test_notebook_is_in_step_with_the_page(script):
    committed = nbformat.read(DOCS / "tutorial.ipynb", 4)
    assert committed == nbformat.reads(script["tutorial_notebook"](), 4), "run scripts/draw_pictures.py"
    code = [cell for cell in committed.cells if cell.cell_type == "code"]
    assert len(code) == text_of(DOCS / "tutorial.md").count("```python")
    assert not any(cell.outputs for cell in code)


def test_notebook_shows_its_pictures_inline(empty_folder, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = NotebookClient(nbformat.read(DOCS / "tutorial.ipynb", 4), timeout=600).execute()

    def shown_by(ending):
        cells = [
            cell for cell in notebook.cells if cell.cell_type == "code" and re.search(ending, cell.source)
        ]
        assert cells
        return [
            {kind: data for out in cell.outputs for kind, data in out.get("data", {}).items()}
            for cell in cells
        ]

    assert all("image/png" in shown for shown in shown_by(r"plt\.show\(\)$"))
    assert 'src="data:image/png' in shown_by(r"\nsolution$")[0]["text/html"]
    assert "data:image/" in shown_by(r"^dp\.watch")[0]["text/html"]
    assert not list(empty_folder.iterdir())


def test_script_draws_every_picture(script, empty_folder):
    script["main"](empty_folder)
    wanted = {path.name for path in (DOCS / "pictures").iterdir()}
    assert {path.name for path in empty_folder.iterdir()} == wanted
    with Image.open(empty_folder / "planning.gif") as gif:
        assert gif.n_frames > 20
