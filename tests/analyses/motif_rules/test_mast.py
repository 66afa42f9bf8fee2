import numpy as np
import pandas as pd

from regulens import MotifRules


def survivors(*sites):
    table = pd.DataFrame(sites, columns=["motif", "start", "end", "p_value"]).assign(gene="g")
    analysis = MotifRules(
        sites=table, expression=pd.DataFrame({"x": 1}, index=["g"]), overlaps="mast"
    )
    return "".join(sorted(analysis.sites["motif"]))


def test_a_later_site_must_beat_the_product_of_those_it_overlaps():
    earlier = [("a", 0, 10, 1e-5), ("b", 12, 20, 1e-5)]
    assert survivors(*earlier, ("c", 8, 14, 1e-9)) == "ab"
    assert survivors(*earlier, ("c", 8, 14, 1e-11)) == "c"
    assert survivors(*earlier, ("c", 10, 14, 1e-6)) == "ac"


def test_the_combined_p_does_not_underflow():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("ACGT"), 40)) for _ in range(30)]
    promoters = {"all": "".join(words), "none": "".join(random.choice(list("ACGT"), 1200))}
    expression = pd.DataFrame({"x": 1}, index=list(promoters))
    motifs = {w: np.array([[9 * (b == letter) + 1 for b in "ACGT"] for letter in w]) for w in words}
    analysis = MotifRules(promoters=promoters, motifs=motifs, expression=expression, scoring="mast")
    strong, weak = analysis.snapshot().log_combined_p()
    assert -np.inf < strong < -1000 < -10 < weak <= 0
    analysis.update(sequence_filter=True, max_e_value=1e-6)
    assert analysis.snapshot().study.genes.tolist() == ["all"]
