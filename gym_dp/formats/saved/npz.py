"""The `.npz` file of a model or a solution: a JSON header and plain arrays, with nothing pickled."""

from __future__ import annotations

import json
import math
import zipfile
import zlib
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from gym_dp.engine.solution import Solution
from gym_dp.formats.saved.integrity import check_model_arrays, check_solution_arrays
from gym_dp.formats.saved.packing import Packer, unpack
from gym_dp.formats.saved.schema import VERSION
from gym_dp.model.errors import ModelError
from gym_dp.model.mdp import MDP

HEADER = "gym_dp"
MOST_BYTES = 16 * 2**30
# These files are written uncompressed, so only one that somebody repacked can grow on reading.
MOST_BYTES_INFLATED = 64 * 2**20

_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError, OSError)
_BROKEN_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, SyntaxError, TokenError)


def write_npz(thing: MDP | Solution, file: BinaryIO) -> None:
    packer = Packer()
    content = packer.pack(thing, "mdp" if isinstance(thing, MDP) else "solution")
    header = json.dumps({"version": VERSION, "content": content}, separators=(",", ":")).encode()
    size = len(header) + sum(array.nbytes + 128 for stack in packer.stacks.values() for array in stack)
    if size > MOST_BYTES:
        raise ModelError(f"the file would have {size:,} bytes, but dp.load reads at most {MOST_BYTES:,}")
    arrays: dict[str, Any] = {HEADER: np.frombuffer(header, np.uint8)}
    for name, stack in packer.stacks.items():
        arrays[name] = stack[0][None] if len(stack) == 1 else np.stack(stack)
    np.savez(file, **arrays)


def read_npz(path: Path) -> MDP | Solution:
    if path.stat().st_size == 0:
        raise ModelError(f"{path} is empty")
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                return _content(archive, path.stat().st_size)
        except _BROKEN_ARCHIVE as error:
            raise ModelError(f"{path} is cut off, damaged or not a .npz file ({error})") from None
        except _DAMAGE as error:
            cause = error if isinstance(error, ValueError) else f"it is damaged ({error!r:.200})"
            raise ModelError(f"{path} cannot be read: {cause}") from None


def _content(archive: zipfile.ZipFile, file_size: int) -> MDP | Solution:
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
    if HEADER not in members:
        raise ValueError("gym_dp did not save it. For arrays of your own, use np.load and dp.MDP.from_arrays")
    size = sum(member.file_size for member in members.values())
    if size > (limit := min(MOST_BYTES, max(file_size, MOST_BYTES_INFLATED))):
        raise ValueError(
            f"it would unpack to {size:,} bytes, and the limit for a file of its size is {limit:,}"
        )
    header = json.loads(_array(archive, members.pop(HEADER)).tobytes())
    if header["version"] not in range(1, VERSION + 1):
        raise ValueError(
            f"its format has version {header['version']!r:.20}, not 1 to {VERSION}; try a newer gym_dp"
        )
    thing = unpack(
        header["content"],
        {name: _array(archive, member) for name, member in members.items()},
        header["version"],
    )
    if isinstance(thing, Solution):
        check_solution_arrays(thing)
        return thing
    if not isinstance(thing, MDP):
        raise ValueError("it holds neither a model nor a solution")
    check_model_arrays(thing)
    return thing


def _array(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    """NumPy would allocate whatever an array's header claims, so that is checked first."""
    name = f"{member.filename!r:.80}"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} is compressed in a way that NumPy does not use")
    with archive.open(member) as stream:
        npy.read_magic(stream)
        shape, _, dtype = npy.read_array_header_1_0(stream)
        if dtype.kind not in "biuf":
            raise ValueError(f"{name} holds other things than numbers, and nothing is ever unpickled")
        if math.prod(shape) * dtype.itemsize != (size := member.file_size - stream.tell()):
            raise ValueError(f"{name} claims the shape {shape}, but has {size:,} bytes")
        stream.seek(0)
        return npy.read_array(stream, allow_pickle=False)
