import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numba import TypingError, njit

from regulens.analyses.numerics.vectors import load, store

STUDY = Path(__file__).parents[2] / "format1"
# LLVM splits a vector that is too wide for the processor, so any host can run both widths.
SCRIPT = """
import sys
import pandas as pd
from regulens.analyses.numerics import kernels, vectors

study, loci, lanes, out = sys.argv[1:]
if int(lanes) != vectors.FLOAT_LANES:
    kernels.KernelCache.save_overload = lambda *_: None  # the host's own kernels stay cached
    vectors.FLOAT_LANES = int(lanes)

from regulens import load_project
from regulens.analyses.biclusters import similarity
from regulens.analyses.tissue_specificity import boosting
assert similarity._LANES == boosting._LANES == int(lanes)

project = load_project(study)
project.biclusters.loci = loci
project.tissue_specificity.update(replicates=7, folds=5)
analyses = (project.biclusters, project.tissue_specificity)
pd.to_pickle({name: getattr(a, name) for a in analyses for name in a.tables}, out)
"""


@pytest.mark.slow
def test_results_are_the_same_at_8_and_16_lanes(tmp_path):
    """Loci and models lie along the lanes. At either width, 117 loci and the 30 models of the
    later replicates fill more than one vector and leave a remainder."""
    loci = tmp_path / "loci.bed"
    loci.write_text("".join((STUDY / "inputs/loci.bed").read_text().splitlines(True)[:117]))

    def tables_at(lanes):
        out = tmp_path / f"{lanes}.pickle"
        arguments = [STUDY / "run/project.toml", loci, str(lanes), out]
        subprocess.run([sys.executable, "-c", SCRIPT, *arguments], cwd=tmp_path, check=True)
        return pd.read_pickle(out)

    narrow, wide = tables_at(8), tables_at(16)
    assert "locus116" in set(narrow["members"]["locus"])  # the remainder bears on the result
    assert narrow["performance"]["auc"].max() > 0.8
    for name, table in narrow.items():
        pd.testing.assert_frame_equal(table, wide[name], check_exact=True, obj=name)


def test_a_read_only_array_can_be_loaded_from_but_not_stored_to():
    @njit
    def copy(source, target):
        store(target, 0, load(source, 0, 4))

    read_only, writable = np.arange(4.0), np.zeros(4)
    read_only.flags.writeable = False
    copy(read_only, writable)
    assert writable.tolist() == [0, 1, 2, 3]
    with pytest.raises(TypingError, match="readonly"):
        copy(writable, read_only)
