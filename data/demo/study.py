"""This module writes the demo study."""

import hashlib
from pathlib import Path
from threading import Lock

import pandas as pd
import tomli_w

from ..errors import InputError
from ..export.folders import cache_folder
from ..export.text import to_tsv, write_files
from .domains import region_part
from .enhancers import bicluster_part
from .marks import mark_part
from .organism import Organism
from .promoters import motif_part
from .tissues import tissue_part

TITLE = "Demo organism"
_PARTS = {
    "motif_rules": motif_part,
    "mark_rules": mark_part,
    "biclusters": bicluster_part,
    "region_selection": region_part,
    "tissue_specificity": tissue_part,
}
_WRITING = Lock()


def write_demo(folder: Path, seed: int = 0) -> Path:
    """Write the demo and return its project file. No file that differs from it is replaced."""
    organism = Organism(seed)
    parts = {key: simulate(organism) for key, simulate in _PARTS.items()}
    header = {"format": 1, "title": TITLE, "seed": seed, "simulated": True}
    truth = [(key, planted) for key, part in parts.items() for planted in part.truth]
    files = {name: content for part in parts.values() for name, content in part.files.items()}
    files["truth.tsv"] = to_tsv(pd.DataFrame(truth, columns=["analysis", "planted"]))
    settings = {key: part.settings for key, part in parts.items()}
    files["project.toml"] = tomli_w.dumps(header | settings)
    contents = {
        folder / name: content.encode() if isinstance(content, str) else content
        for name, content in files.items()
    }
    for path, content in contents.items():
        if path.is_file() and path.read_bytes() != content:
            raise InputError(f"{path} exists and would be overwritten. Choose another folder.")
    write_files(contents)
    return folder / "project.toml"


def is_cached_demo_file(path: Path) -> bool:
    """Tell whether a file belongs to any version of the demo in the cache."""
    cache = cache_folder().resolve()
    return any(each.parent == cache and each.match("demo-*") for each in path.resolve().parents)


def cached_demo() -> Path:
    """Return the project file of a demo that is written once for each version of its code.

    Earlier versions stay, because saved projects name their files.
    """
    code = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = cache_folder() / f"demo-{hashlib.sha256(code).hexdigest()[:12]}"
    with _WRITING:
        if not (folder / "project.toml").exists():  # it is written last
            write_demo(folder)
    return folder / "project.toml"
