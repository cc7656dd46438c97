"""An editable install hides what a wheel leaves out."""

import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    files = [path for path in (ROOT / "gym_dp").rglob("*") if path.is_file()]
    wanted = {path.relative_to(ROOT).as_posix() for path in files if "__pycache__" not in path.parts}
    assert len(wanted) > 100
    assert wanted - packed == set()


def test_every_folder_of_the_package_is_seen_by_the_import_contracts():
    folders = {path.parent for path in (ROOT / "gym_dp").rglob("*.py")}
    assert [folder for folder in folders if not (folder / "__init__.py").exists()] == []
