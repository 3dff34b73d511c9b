"""The fuzz target for `load`: damage gives a ValueError, or else a model that is safe to use."""

import random
import re
import struct
import warnings
import zlib
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import scipy.sparse as sp
from choices import Choices
from support import assert_well_formed

import fastvec
from fastvec.storage.archive import read_archive, write_archive

FILES = sorted((Path(__file__).parent.parent / "storage").glob("version_*/*.fastvec"))
DOCUMENTS = ["the red fox met the hen", "a café, incomprehensibilities", ""]
PREAMBLE = struct.Struct("<8sIIQ")  # Magic, version, the header's CRC-32, the header's size.
REFUSALS = (ValueError, TypeError, LookupError, re.error)
VALUES = [
    *(None, True, False, 0, 1, 2, -1, 2**31 - 1, 2**31, 2**62, 2**64, 0.0, 0.5, -1.0, 1e308),
    *("", "(", "l1", "char", "char_wb", "tokens", "english", "ln", "frequency", "left", "\ud800"),
    *([], {}, ["the", "the"], [[]], [1, 0.5], {"tuple": [2, 1]}, {"tuple": []}, {"float": "nan"}),
    *({"tuple": [1, 2**40]}, {"set": [[]]}, {"dtype": "int8"}, {"numpy_type": "object"}),
    *({"dict": [["red"], [5]]}, {"array": ["int8", [300]]}, {"scalar": ["uint64", 3]}),
]


def loader(data):
    """Any bytes as a file, or a sound file with edits that its checksums are made to fit."""
    choose = Choices(data)
    write = choose.among(_write_edited, _write_edited, _write_edited, _write_sealed, _write_raw)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        write(path := Path(folder, "model"), choose)
        try:
            model = fastvec.load(path)
        except ValueError as error:
            if not str(error).startswith("Cannot load"):
                raise
        else:
            _use(model, path)


def _write_raw(path, choose):
    path.write_bytes(choose.data[1:])


def _write_sealed(path, choose):
    content = choose.data[1:].ljust(PREAMBLE.size)
    magic, version, _, size = PREAMBLE.unpack_from(content)
    rest = content[PREAMBLE.size :]
    path.write_bytes(PREAMBLE.pack(magic, version, zlib.crc32(rest[:size]), size) + rest)


def _write_edited(path, choose):
    description, arrays, _ = archive = read_archive(choose.among(*FILES))
    for _ in range(choose.among(1, 1, 2, 3)):
        if arrays and choose.among(False, True):
            name = choose.among(*arrays)
            arrays[name] = _edited(arrays[name], choose)
        else:
            holder, key = choose.among(*_places(description))
            holder[key] = deepcopy(choose.among(*VALUES))
    write_archive(path, archive)


def _places(value):
    keys = value if type(value) is dict else range(len(value)) if type(value) is list else ()
    for key in keys:
        yield value, key
        yield from _places(value[key])


def _edited(array, choose):
    match choose.among("byte", "byte", "swap", "type", "length", "shape") if array.size else None:
        case "byte":
            content = array.reshape(-1).view(np.uint8)
            content[choose.byte() % len(content)] = choose.byte()
        case "swap":  # Sums stay as they were.
            i, j = choose.byte() % array.size, choose.byte() % array.size
            array.flat[i], array.flat[j] = array.flat[j], array.flat[i]
        case "type":
            return array.astype(choose.among("u1", "u2", "u4", "u8", "f4", "f8"))
        case "length":
            return np.resize(array, (choose.byte() % (2 * len(array)), *array.shape[1:]))
        case "shape":
            return choose.among(array.T.copy(), array.ravel(), array.reshape(-1, 1))
    return array


def _use(model, path):
    """Parameters that a user could have passed may still fail, as they would for that user."""
    calls = {
        "__call__": (DOCUMENTS[0],),
        "get_feature_names_out": (),
        "most_similar": ("red",),
        "transform": (DOCUMENTS,),
        "partial_fit": (DOCUMENTS,),
        "fit_transform": (DOCUMENTS,),
    }
    with suppress(*REFUSALS):
        fastvec.save(model, path)
    for name, arguments in calls.items():
        if hasattr(model, name):
            with suppress(*REFUSALS):
                if sp.issparse(result := getattr(model, name)(*arguments)):
                    assert_well_formed(result)


def loader_seeds():
    rng = random.Random(0)
    whole = [mode + file.read_bytes() for file in FILES for mode in (b"\x03", b"\x04")]
    return whole + [b"\x00" + rng.randbytes(16) for _ in range(200)]
