"""Samples and conditions: the sample is the unit of every test, and moves are ranked by their probability."""

import re
import shlex
from pathlib import Path

import flowio
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from ssfcm import analyse, read_result
from ssfcm.analysis.abundance import compare_shares
from ssfcm.analysis.associations import associations
from ssfcm.analysis.markers import find_markers
from ssfcm.analysis.relocation import change_probabilities, in_common_classes
from ssfcm.utils.errors import InputError
from tests.analysis import cohort
from tests.benchmarks import abundance as benchmark

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]
QUICK = {"folds": 0, "resamples": 0}
NULL = {"ctrl": [0.2, 0.35, 0.5, 0.65], "drug": [0.3, 0.45, 0.6, 0.75]}
SHIFT = {"ctrl": [0.04, 0.05, 0.06, 0.03, 0.08, 0.08], "drug": [0.33, 0.34, 0.29, 0.3, 0.33, 0.27]}


def cells(shares, n=200, paired=False):
    """T and B cells of one donor for each share of B cells."""
    rng, samples = np.random.default_rng(0), []
    for arm, own in shares.items():
        for k, share in enumerate(own):
            is_b = np.arange(n) < round(share * n)
            X = rng.normal(size=(n, 3)) + 7 * np.eye(3)[is_b.astype(int)]
            label = np.where(np.isin(np.arange(n), [0, 1, n - 2, n - 1]), np.where(is_b, "B", "T"), "")
            about = {"donor": f"d{k if paired else len(samples)}", "arm": arm, "label": label}
            samples.append(pd.DataFrame(X, columns=["f0", "f1", "f2"]).assign(**about))
    return pd.concat(samples, ignore_index=True)


def compared(table, **options):
    return analyse(table, **{"label_column": "label", "group_column": "donor", "compare": "arm"} | QUICK | options)


def b_cells(result):
    return result.abundance_tests.set_index("cluster").loc["B"]


@pytest.mark.parametrize(
    ("option", "column"),
    [("batch_column", "donor"), ("batch_column", "lot"), ("group_column", "donor"), ("annotation_columns", "donor")],
)
def test_donors_who_differ_are_no_effect_of_their_arm(option, column):
    result = analyse(cells(NULL).rename(columns={"donor": column}), label_column="label", **{option: column}, **QUICK)
    arm = result.associations.set_index("annotation").loc["arm"]
    assert arm.n == 8 and 0.4 < arm.p_value < 0.6
    assert result.baseline.query("characteristic == 'arm'").p_value.iloc[0] == arm.p_value
    assert set(result.markers.feature) == {"f0", "f1"}


def test_a_rise_is_found_with_its_effect_and_leads_the_answer(tmp_path):
    result = compared(cells(SHIFT))
    assert result.associations.set_index("annotation").p_value["arm"] < 0.002
    test, expected = b_cells(result), np.subtract(*(special.logit(SHIFT[arm]).mean() for arm in ("drug", "ctrl")))
    assert test.p_adjusted < 0.002 and test.effect_low < expected < test.effect_high < test.effect_low + 1
    assert result.abundance.query("cluster == 'B'").share.sum() == pytest.approx(sum(map(sum, SHIFT.values())))
    assert "'arm'" in result.answer[0] and "12 samples" in result.answer[0]
    result.write(tmp_path, formats=["png"], dpi=40)
    assert read_result(tmp_path).answer == result.answer
    assert len(pd.read_csv(tmp_path / "figures/abundance.csv")) == 24
    assert b_cells(compared(cells(SHIFT), compare="arm=DRUG")).effect == pytest.approx(-test.effect)


def test_a_condition_and_covariates_in_numbers_stay_out_of_the_fit():
    table = cells(SHIFT).assign(arm=lambda rows: 50.5 * (rows.arm == "drug"))
    result = compared(table.assign(w=table.donor.str[1:].astype(int) % 3 * 20.5), adjust_for="w")
    assert result.summary["n_features"] == 3 and b_cells(result).condition == "50.5"


def test_pairs_and_covariates_take_out_what_donors_differ_in():
    table = cells(NULL, n=500, paired=True)
    by_file = table.assign(file=table.donor + table.arm, age=table.donor.str[1:].astype(int) * 10 + 30)
    paired = compared(table)
    assert paired.summary["compared"]["is_paired"] and b_cells(paired).p_value < 0.02
    options = {"group_column": "file", "columns": "f0:f2"}
    assert b_cells(compared(by_file, **options)).p_value > 0.4
    assert b_cells(compared(by_file, **options, adjust_for="age")).p_value < 0.02
    assert b_cells(compared(by_file, **options, adjust_for="donor")).p_value == pytest.approx(b_cells(paired).p_value)


def test_files_of_one_donor_are_one_sample_if_the_donors_are_the_batches():
    table = cells(NULL).assign(file=lambda rows: rows.donor + "-" + (rows.index % 4).astype(str))
    assert compared(table, group_column="file", batch_column="donor").summary["compared"]["n_samples"] == 8


def test_each_of_several_conditions_is_compared_with_the_control():
    result = compared(cells({"a": SHIFT["drug"], "b": SHIFT["ctrl"], "vehicle": SHIFT["ctrl"], "single": [0.5]}))
    tests = result.abundance_tests.query("cluster == 'B'").set_index("condition")
    assert set(tests.reference) == {"vehicle"} and (tests.p_any < 1e-4).all()
    assert (tests.p_adjusted < 0.05).to_dict() == {"a": True, "b": False}
    assert "single" in result.summary["compared"]["notes"][0]


@pytest.mark.parametrize(
    ("shares", "options", "cause"),
    [({"ctrl": [0.1], "drug": [0.5, 0.6]}, {}, "ctrl has 1"), (NULL, {"adjust_for": "site"}, "apart from site")],
)
def test_where_no_test_is_possible_the_shares_are_given_and_the_cause(shares, options, cause):
    result = compared(cells(shares).assign(site=lambda rows: "at " + rows.arm), **options)
    assert result.abundance_tests.empty and len(result.abundance)
    assert any("No test" in sentence and cause in sentence for sentence in result.answer)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group_column": "none"}, "--group-column"),
        ({"compare": "arn"}, "Did you mean 'arm'"),
        ({"compare": "arm=none"}, "never holds"),
        ({"compare": "label"}, "no fit may see it"),
        ({"compare": "f2"}, "needs 2 to 20 conditions"),
        ({"adjust_for": "f2"}, "differs among the rows of one sample"),
        ({"adjust_for": "arm"}, "is to be compared"),
    ],
)
def test_a_bad_design_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        compared(cells(NULL, n=30), **options)


def test_two_clusters_of_equal_samples_give_students_t_test():
    counts = np.array([[k, 1000 - k] for k in (200, 350, 500, 650, 300, 450, 600, 750)])
    log_odds = special.logit((counts[:, 0] + 0.5) / 1001)
    expected = stats.ttest_ind(log_odds[4:], log_odds[:4])
    found = compare_shares(counts, (np.arange(8) >= 4)[:, None] * 1.0).iloc[0]
    np.testing.assert_allclose(
        found[["p_value", "effect_low", "effect_high"]], [expected.pvalue, *expected.confidence_interval()]
    )


def test_few_null_experiments_have_a_significant_cluster():
    null = [benchmark.experiment(seed, *benchmark.SCENARIOS["5 and 5"], fold=1) for seed in range(400)]
    assert np.mean([(benchmark.ours(counts) < 0.05).any() for counts in null]) <= 0.07


def test_what_varies_within_samples_is_tested_across_them():
    rng, samples, clusters = np.random.default_rng(0), np.arange(2400) // 300, np.arange(2400) % 2

    def significant(effect):
        # Each donor has an effect of its own, which many cells would make significant.
        values = [rng.normal(effect, 0.4, 8)[samples] * clusters + rng.normal(size=2400) for _ in range(20)]
        columns = [("x", each.astype(str)) for own in values for each in (own, own > 0)]
        return (associations(columns, clusters, "12", samples).p_value < 0.05).mean()

    assert significant(0) <= 0.15 and significant(1) > 0.9


def test_a_marker_must_hold_across_samples():
    rng, samples, clusters = np.random.default_rng(0), np.arange(1200) // 200, np.arange(1200) % 2
    X = rng.normal(size=(1200, 2)) + np.column_stack([2 * clusters, 12 * clusters * (samples == 0)])
    assert set(find_markers(X, clusters).feature) == {0, 1}
    assert set(find_markers(X, clusters, groups=samples).feature) == {0}


def test_the_manuals_example_runs_from_fcs_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("fcs").mkdir()
    sheet = ["file,donor,arm"]
    for k, ((arm, donor), own) in enumerate(cells(SHIFT, paired=True).groupby(["arm", "donor"])):
        with open(f"fcs/s{k}.fcs", "wb") as file:
            values = 150 * np.sinh(own[["f0", "f1", "f2"]].to_numpy() / 2)
            flowio.create_fcs(file, values.ravel().tolist(), ["FITC-A", "PE-A", "APC-A"], ["CD3", "CD19", "CD56"])
        sheet.append(f"s{k}.fcs,{donor},{arm}")
    Path("samples.csv").write_text("\n".join(sheet))
    Path("markers.csv").write_text("class,feature,sign\nB,CD19,+\nB,CD3,-\nT,CD3,+\nT,CD19,-\n")
    manual = (Path(__file__).parents[2] / "docs/samples.md").read_text()
    cohort.ssfcm(*shlex.split(re.search(r"^ssfcm (cluster .*)", manual, re.MULTILINE)[1]))
    test = b_cells(read_result("result"))
    assert test.p_adjusted < 0.002 and test.share == pytest.approx(0.31, abs=0.01)


def organelles(seed, moved=()):
    truth = np.arange(300) % 3
    where = np.where(np.isin(np.arange(300), moved), (truth + 1) % 3, truth)
    X = np.random.default_rng(seed).normal(size=(300, 6)) + 6 * np.eye(6)[where]
    return cohort.as_table(X, label=np.where(np.arange(300) < 45, np.array(list("ABC"))[truth], ""))


@pytest.mark.parametrize("folds", [0, 5])
def test_rows_that_moved_lead_the_list_even_if_they_are_labelled(folds, tmp_path):
    options = {"label_column": "label", "resamples": 0, "folds": folds}
    analyse(organelles(0), **options).write(tmp_path, formats=["png"], dpi=40)
    for planted in ([0, 50], []):
        result = analyse(organelles(1, planted), previous=tmp_path, **options)
        likely = result.moved.query("probability > 0.5")
        assert sorted(likely.id) == [f"r{row}" for row in planted]
    back = analyse(organelles(2), previous=analyse(organelles(1, [0, 50]), **options), **options)
    assert sorted(back.moved[:2].iloc[:, :3].to_numpy().tolist()) == [["r0", "B", "A"], ["r50", "A", "C"]]
    back.write(tmp_path, formats=["png"], dpi=40)
    assert pd.read_csv(tmp_path / "figures/moved.csv").n.sum() == 2


def test_unsure_rows_and_a_cluster_that_was_split_have_not_moved():
    sure = np.eye(3)[np.arange(90) % 3]
    before, after = (np.vstack([sure, [[0.4, 0.3, 0.3], row]]) for row in ([1, 0, 0], [0, 1, 0]))
    probabilities = change_probabilities(before, after)
    assert probabilities[:-1].max() < 0.2 and probabilities[-1] > 0.99
    whole = pd.DataFrame(sure, columns=list("ABC"))
    split = whole.assign(A=whole.A * (whole.index < 30), new_1=whole.A * (whole.index >= 30))
    assert change_probabilities(*in_common_classes(whole, split, set("ABC"))).max() < 0.01
