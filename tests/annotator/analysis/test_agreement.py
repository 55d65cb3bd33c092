import numpy as np
import pandas as pd
import pytest
from crowdkit.aggregation import DawidSkene
from crowdkit.metrics.data import alpha_krippendorff

from annotator.analysis.agreement import Votes, dawid_skene, krippendorff_alpha

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


def simulated_votes(seed, items=400):
    """Voter 0 passes everything, voter 1 guesses, and the rest are right nine times in ten."""
    random, rows = np.random.default_rng(seed), []
    for item in range(items):
        truth = random.random() < 0.75
        for voter in random.choice(8, size=random.integers(1, 6), replace=False):
            right = random.random() < (0.5 if voter == 1 else 0.9)
            rows.append((3 * item, 10 * voter, voter == 0 or truth == right))
    return votes_of(rows)


def votes_of(rows):
    item, voter, good = np.array(rows, dtype=np.int64).reshape(-1, 3).T
    return Votes(item, voter, good.astype(bool))


def as_frame(votes):
    return pd.DataFrame(
        {"task": votes.item, "worker": votes.voter, "label": votes.good.astype(int)}
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_alpha_is_crowd_kits(seed):
    votes = simulated_votes(seed)
    assert krippendorff_alpha(votes) == pytest.approx(alpha_krippendorff(as_frame(votes)))


@pytest.mark.parametrize("seed", [0, 1])
def test_dawid_skene_is_crowd_kits(seed):
    votes = simulated_votes(seed)
    oracle = DawidSkene(n_iter=15, tol=-np.inf).fit(as_frame(votes))
    ours = dawid_skene(votes, smoothing=0, rounds=15, tolerance=0)
    assert ours.chance_good == pytest.approx(oracle.probas_[1][ours.items].to_numpy(), abs=1e-6)
    for rates, label in [(ours.passes_good, 1), (ours.stops_bad, 0)]:
        expected = [oracle.errors_[label].get((voter, label), 0) for voter in ours.voters]
        assert rates == pytest.approx(expected, abs=1e-6)


def test_it_tells_careful_voters_from_the_rest():
    model = dawid_skene(simulated_votes(2))
    reliability = (model.passes_good + model.stops_bad) / 2
    assert reliability[:2].max() < 0.6 < 0.8 < reliability[2:].min()


@pytest.mark.parametrize("rows", [[], [(1, 1, 1), (2, 2, 0)], [(1, 1, 1), (1, 2, 1)]])
def test_alpha_is_undefined_without_pairs_or_variation(rows):
    assert krippendorff_alpha(votes_of(rows)) is None
    assert np.isfinite(dawid_skene(votes_of(rows)).stops_bad).all()


def test_first_keeps_each_items_earliest_votes():
    votes = votes_of([(7, 1, 1), (5, 2, 1), (7, 3, 0), (7, 4, 0), (5, 5, 0)])
    assert votes.first(2).voter.tolist() == [1, 2, 3, 5]
