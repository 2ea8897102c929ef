"""Ways to spoil a project or a spec, from a flipped bit to a well-formed file that holds nonsense."""

import hashlib
import json
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd

from dpmed.project.contents import MANIFEST, seal_of

ODD_VALUES = [
    *(None, True, False, -1, 0, 1, 2, 0.5, 2**63, 10**400, 1e308, -1e308, float("nan"), float("inf")),
    *("", "x", "0", "1", "y", "m", "age", "arm", "1:2", "{", "a\0b", "\ud800", "published", "regression", "x" * 9000),
    *([], [1, 2], [2, 1], ["m", "m"], [None], [[1]], [10**400], list(range(300)), {}, {"1": 2}, {"frame": 1}),
    json.loads("[" * 300 + "]" * 300),
]
ARRAY_CHANGES = [
    lambda array: array[:0],
    lambda array: array[:4],
    lambda array: array[:-1],
    lambda array: array[..., :-1],
    lambda array: array[np.newaxis],
    lambda array: array.ravel()[:1].sum(),
    lambda array: array.T,
    lambda array: -array,
    lambda array: array + 3,
    lambda array: np.where(array == array.max(initial=0), np.nan, array).astype(np.float32),
    lambda array: np.where(array == array.max(initial=0), np.inf, array).astype(np.float32),
    np.asfortranarray,
    *(lambda array, kind=kind: array.astype(kind) for kind in (">f4", "f8", "i8", "c8", "?", "U3", "O")),
]
FRAME_CHANGES = [
    lambda frame: frame[:0],
    lambda frame: frame[:3],
    lambda frame: frame.iloc[:, :1],
    lambda frame: frame.astype("str"),
    lambda frame: frame.map(lambda _: np.nan),
    lambda frame: frame.map(lambda _: [1]),
    lambda frame: frame.set_axis(["x"] * len(frame)),
    lambda frame: frame.set_axis(range(frame.shape[1]), axis=1),
]


def pick(choices, rng):
    return choices[rng.integers(len(choices))]


def places(node):
    """Every (container, key) in a JSON document."""
    for key in node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


def scramble(document, rng):
    """Change, remove or repeat one value."""
    (node, key), way = pick(list(places(document)), rng), rng.integers(10)
    if way == 0:
        del node[key]
    elif way == 1 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = pick(ODD_VALUES, rng)


def spoil_member(manifest, members, rng):
    """Change one array or table, and give it the right checksum."""
    name, stream = pick(list(members), rng), BytesIO()
    if name.endswith(".parquet"):
        pick(FRAME_CHANGES, rng)(pd.read_parquet(BytesIO(members[name]))).to_parquet(stream)
    elif rng.integers(10):
        np.save(stream, pick(ARRAY_CHANGES, rng)(np.load(BytesIO(members[name]))))
    else:
        shape = pick([(10**9,), (10**6, 10**6), (2**62, 4), (-1,)], rng)
        np.lib.format.write_array_header_1_0(stream, {"descr": "<f4", "fortran_order": False, "shape": shape})
    members[name] = stream.getvalue()
    manifest["sha256"][name] = hashlib.sha256(members[name]).hexdigest()


def spoil_bytes(whole, rng):
    """Half of the flips fall in a zip's directory, which is at its end."""
    damaged, way = bytearray(whole), rng.integers(6)
    at = -rng.integers(5, min(len(whole), 2000) if rng.integers(2) else len(whole))
    if way == 0:
        return whole[:at]
    if way == 1:
        damaged[at : at + 4] = pick([b"", b"\xff" * 4, b"\0" * 4, b"[" * 5000], rng)
    else:
        damaged[at] ^= 1 << rng.integers(8)
    return damaged


def rewritten(source, target, change, reseal=False):
    """A sound zip, after `change(manifest, members)`. Resealing hides the change, as a faulty program might."""
    with ZipFile(source) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop(MANIFEST))
    change(manifest, members)
    if reseal:
        manifest["seal"] = seal_of(manifest)
    with ZipFile(target, "w") as archive:
        for name, contents in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, contents)
    return target
