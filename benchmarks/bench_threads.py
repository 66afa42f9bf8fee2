"""Two threads against one."""

import hashlib

from harness import report, report_ratio, side_by_side, study, threads

from regulens import load_project
from regulens.analyses.core.memory import MEMORY
from regulens.analyses.core.work import parallel_map
from regulens.analyses.motif_rules.rule import Bound


def with_one_and_two(action):
    def using(count):
        with threads(count):
            action()

    return side_by_side({"two": lambda: using(2), "one thread": lambda: using(1)}, 3)


def compare(work, analysis, stages, *arguments):
    """Only these stages are computed again; the last is the one that is asked for."""

    def compute():
        MEMORY.clear()
        for name in stages:
            analysis.latest.pop(analysis.stages[name], None)
        analysis.stages[stages[-1]].recall(analysis, *arguments)

    report_ratio(f"Two threads: {work}", with_one_and_two(compute), 1.7)


two, one = with_one_and_two(lambda: parallel_map(hashlib.sha3_512, [bytes(10**7)] * 20)).values()
report("Two threads: hashing, as the most that the machine gives", f"{one / two:.1f}×")

worm = load_project(study("worm"), ["motif_rules.permutations=50000"]).motif_rules
compare("window shuffles, worm", worm, ["search"], worm.parse("hlh-2::hlh-4 -> ADL"), Bound(0))
compare("permutations, yeast", load_project(study("yeast")).mark_rules, ["draws", "chance"])
for name in ("enhancers", "h1"):
    compare(f"bicluster shuffles, {name}", load_project(study(name)).biclusters, ["chance"])
tissue = load_project(study("gm12878")).tissue_specificity
compare("replicates, gm12878", tissue, ["wave", "trials_of", "trials"])
