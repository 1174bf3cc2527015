import numpy as np

from ssfcm.config.root import Config
from ssfcm.evaluation import verdict
from ssfcm.methods.problem import Problem
from ssfcm.methods.resolving import MethodNames
from ssfcm.side_information import check_side_information


def test_no_fold_sees_what_it_is_scored_on(monkeypatch):
    """A method that only repeats what it was told must score no better than chance."""
    rng = np.random.default_rng(0)
    codes, pairs = np.arange(200) % 2, rng.choice(200, (300, 2))
    same = codes[pairs[:, 0]] == codes[pairs[:, 1]]
    side = check_side_information(200, codes, pairs[same], pairs[~same])

    class Parrot:
        def __init__(self, method, problem):
            known = problem.side.labelled
            known[problem.side.must_link] = known[problem.side.cannot_link] = True
            self.memberships = np.eye(2)[np.where(known, codes, rng.integers(2, size=200))]

    monkeypatch.setattr(verdict, "fit_method", Parrot)
    problem = Problem(np.zeros((200, 1)), side, 2, 0)
    comparisons = verdict.cross_validate(MethodNames(Config()).one("guided"), problem, 5, lambda: None)
    assert [(comparison["kind"], comparison["n"]) for comparison in comparisons] == [("labels", 200), ("pairs", 300)]
    assert all(abs(comparison["with"] - 0.5) < 0.12 for comparison in comparisons)
