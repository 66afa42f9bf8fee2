"""This suite times two threads against one."""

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


def compare(work, snapshot, stages, *arguments):
    """Time these stages, with all earlier ones remembered. The last is the one that is read."""

    def compute():
        MEMORY.clear()
        for name in stages:
            snapshot.latest_results.pop(snapshot.stages[name], None)
        snapshot.stages[stages[-1]].recall(snapshot, *arguments)

    report_ratio(f"Two threads: {work}", with_one_and_two(compute), 1.7)


two, one = with_one_and_two(lambda: parallel_map(hashlib.sha3_512, [bytes(10**7)] * 20)).values()
report("Two threads: hashing, as the most that the machine gives", f"{one / two:.1f}×")

worm = load_project(study("worm"), ["motif_rules.permutations=50000"]).motif_rules.snapshot()
compare("window shuffles, worm", worm, ["search"], worm.parse("hlh-2::hlh-4 -> ADL"), Bound(0))
yeast = load_project(study("yeast")).mark_rules.snapshot()
compare("permutations, yeast", yeast, ["draws", "chance"])
for name in ("enhancers", "h1"):
    biclusters = load_project(study(name)).biclusters.snapshot()
    compare(f"bicluster shuffles, {name}", biclusters, ["chance"])
tissue = load_project(study("gm12878")).tissue_specificity.snapshot()
compare("replicates, gm12878", tissue, ["wave", "trials_of", "trials"])
