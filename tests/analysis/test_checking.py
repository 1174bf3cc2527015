"""A round of checking, and the error that it measures."""

import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import ssfcm
from ssfcm.analysis import clustered
from ssfcm.analysis.checking import error_interval, measure
from ssfcm.knowledge.hierarchy import Hierarchy
from tests.analysis import cohort

QUICK = {"folds": 0, "resamples": 0}
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::UserWarning")]


@pytest.fixture(scope="module")
def hidden_class():
    """The class c has no labels, and lies on top of a, so that the labels alone cannot show it."""
    X, truth = cohort.blobs(240, 3)
    X[truth == 2] += 7 * (np.eye(6)[0] - np.eye(6)[2])
    table = cohort.as_table(X).set_index("id")
    truth = pd.Series(cohort.named(truth, True), table.index)
    labels = truth[:30][truth != "c"]
    return table, truth, labels, ssfcm.analyse(table, labels=labels, **QUICK)


def true_error(result, truth):
    rows = result.memberships.query("given_label.isna() and call in ['a', 'b', 'c']")
    return (rows.call != truth[rows.index]).mean()


def test_a_result_draws_unlabelled_rows_and_claims_no_measurement(hidden_class):
    table, _, labels, first = hidden_class
    form = first.check_next
    assert len(form) == 20 and form.index.is_unique and not form.index.isin(labels.index).any()
    assert list(form) == ["id", "label"] and form.label.isna().all()
    assert [first.summary[key] for key in ("n_checked", "measured_error", "measured_error_interval")] == [0, None, None]
    assert "check_next" in first.answer[-1]
    assert len(first.label_next) == 20 and not first.label_next.index.isin(form.index).any()
    assert ssfcm.analyse(table, labels=labels, check_rows=5, **QUICK).check_next.index.equals(form.index[:5])


def test_other_reveals_the_error_and_is_never_called_a_class(hidden_class):
    table, truth, labels, first = hidden_class
    answers = truth[first.check_next.index].replace("c", "Other")
    second = ssfcm.analyse(table, labels=[labels, answers], previous=first, **QUICK)
    low, high = second.summary["measured_error_interval"]
    assert (
        second.summary["n_checked"] == 20
        and 0.05 < low < true_error(second, truth.drop(answers.index).reindex(truth.index)) < high
    )
    assert set(second.classes["class"]) == {"a", "b"} and "none of your classes" in " ".join(second.answer[:2])
    assert not second.memberships.call[answers.index[answers == "Other"]].isin(["a", "b"]).any()
    assert not second.check_next.index.isin(answers.index).any()


def test_a_class_that_the_check_reveals_gets_a_cluster(hidden_class):
    table, truth, labels, first = hidden_class
    second = ssfcm.analyse(table, labels=[labels, truth[first.check_next.index]], previous=first, clusters=2, **QUICK)
    assert [cluster["name"] for cluster in second.summary["clusters"]] == ["a", "b", "c"]


def test_other_stays_a_class_if_the_user_has_one_of_that_name(hidden_class):
    table, _, labels, _ = hidden_class
    assert "other" in set(ssfcm.analyse(table, labels=labels.replace("b", "other"), **QUICK).memberships.call)


def test_only_drawn_rows_count_and_rounds_add_up(hidden_class):
    table, truth, labels, first = hidden_class
    picked = truth.drop([*labels.index, *first.check_next.index])[:20]
    assert ssfcm.analyse(table, labels=[labels, picked], previous=first, **QUICK).summary["n_checked"] == 0
    more = pd.concat([labels, picked, truth[first.check_next.index[:15]]])
    second = ssfcm.analyse(table, labels=more, previous=first, **QUICK)
    assert (second.summary["n_checked"], second.summary["n_skipped"]) == (15, 5)
    again = ssfcm.analyse(table, labels=more, previous=second, **QUICK)
    assert again.summary["measured_error"] == second.summary["measured_error"]
    assert again.check_next.equals(second.check_next)
    third = ssfcm.analyse(table[::-1], labels=[more, truth[again.check_next.index]], previous=again, **QUICK)
    assert third.summary["n_checked"] == 35 and third.checked["round"].value_counts().to_dict() == {1: 20, 2: 20}


def test_no_row_is_scored_by_a_fit_that_saw_its_label_or_its_groups(hidden_class, monkeypatch):
    table, truth, labels, _ = hidden_class
    table, options = table.assign(donor=[f"d{row // 4}" for row in range(240)]), {"group_column": "donor", **QUICK}
    first = ssfcm.analyse(table, labels=labels, **options)
    seen = []

    def telling(fitted):  # each fit's calls name that fit
        seen.append(fitted.is_answered)
        return np.full(240, str(len(seen) - 1), dtype=object)

    monkeypatch.setattr(clustered.Clustered, "called_classes", property(telling))
    monkeypatch.setattr("ssfcm.model_selection.held_out.in_parallel", map)
    answers = truth[first.check_next.index].replace("c", "other")
    second = ssfcm.analyse(table, labels=[labels, answers], previous=first, **options)
    for row, fit in second.checked.held_out_call.items():
        assert seen[int(fit)].any() and not seen[int(fit)][table.donor == table.donor[row]].any()


def test_a_row_that_was_passed_over_widens_the_interval_and_one_not_reached_does_not():
    def interval(labels):
        return measure(pd.DataFrame({"label": labels, "round": 1, "held_out_call": "a"}), 500, 20, Hierarchy({}))[
            "measured_error_interval"
        ]

    answered, blank = ["a"] * 15, [None] * 5
    assert (
        interval(answered + blank) == interval(answered)
        and interval(blank + answered)[1] > 0.25 + interval(answered)[1]
    )


@pytest.mark.parametrize(("n", "n_calls"), [(8, 1000), (20, 15), (60, 200)])
def test_the_interval_holds_the_error_of_the_other_calls(n, n_calls):
    low, high = np.array([error_interval(k, n, n_calls) for k in range(n + 1)]).T
    rates, shares = np.linspace(0, 1, 101)[:, None], np.arange(n_calls + 1) / n_calls
    holds = (low[:, None] <= shares) & (shares <= high[:, None])
    checked, others = (binom.pmf(np.arange(size + 1), size, rates) for size in (n, n_calls))
    coverage = (checked @ holds * others).sum(axis=1)
    assert coverage.min() > 0.89 and 0.945 < coverage.mean() < 0.99


@pytest.mark.parametrize(("heading", "repeats_ids"), [("label", False), ("type", True)])
def test_the_printed_command_serves_every_round_and_loses_no_answer(
    tmp_path, monkeypatch, undrawn, heading, repeats_ids
):
    monkeypatch.chdir(tmp_path)
    X, truth = cohort.blobs(120, 3)
    truth, ids = np.array(["+/+", "+/-", "-/-"])[truth], [f"-r{row // 2 if repeats_ids else row}" for row in range(120)]
    table = cohort.as_table(
        X, ids, **{heading: np.where(np.arange(120) < 18, truth, "")}, place=[f"p{k}" for k in range(120)]
    )
    table.to_csv("my table.csv", index=False)
    words = ["cluster", "my table.csv", "--label-column", heading, "--folds", 0, "--resamples", 0, "--out", "my out"]
    said, form = cohort.ssfcm(*words), tmp_path / "my out/check_next.csv"
    for number in (1, 2):
        (command,) = (shlex.split(line)[1:] for line in said.splitlines() if line.startswith("  ssfcm"))
        if number == 1:
            assert "labels none" in cohort.ssfcm(*command, succeeds=False)
        lines = cohort.read_csv(form)
        lines["label"] = truth[lines.place.str[1:].astype(int)]
        lines.to_csv(form, index=False, sep=";", encoding="utf-8-sig", lineterminator="\r\n")
        filled = form.read_bytes()
        said = cohort.ssfcm(*command)
        assert (tmp_path / f"my out/kept/{number}/check_next.csv").read_bytes() == filled
        result = ssfcm.read_result("my out")
        assert result.summary["n_checked"] == 20 * number and result.summary["measured_error"] == 0
        given = result.memberships.given_label.to_numpy()
        assert (given == truth).sum() == pd.notna(given).sum() == 18 + 20 * number
    cohort.ssfcm(*command)
    assert ssfcm.read_result("my out").summary["n_checked"] == 40


def test_a_row_added_to_the_form_keeps_its_label_but_measures_nothing(hidden_class, tmp_path, undrawn):
    table, truth, labels, first = hidden_class
    first.write(tmp_path)
    added = truth.drop([*labels.index, *first.check_next.index]).index[0]
    truth[[*first.check_next.index, added]].rename("label").to_csv(tmp_path / "check_next.csv")
    for _ in range(2):
        result = ssfcm.analyse(table, labels=[labels, tmp_path / "check_next.csv"], **QUICK)
        result.write(tmp_path)
        assert result.summary["n_checked"] == 20 and result.memberships.given_label[added] == truth[added]


def test_the_command_works_once_every_row_is_answered_and_a_copy_of_an_id_is_dropped(tmp_path, monkeypatch, undrawn):
    monkeypatch.chdir(tmp_path)
    X, truth = cohort.blobs(36, 3)
    truth, rows = np.array(["a", "b", "c"])[truth], np.arange(36)
    ids, site = [f"r{row % 10}" for row in rows], np.where(rows < 3, "out", "in")
    table = cohort.as_table(X, ids, label=np.where(rows < 21, truth, ""), site=site, place=[f"p{row}" for row in rows])
    table.to_csv("t.csv", index=False)
    words = "cluster t.csv --label-column label --where site==in --group-column none --folds 0 --resamples 0 --out out"
    cohort.ssfcm(*words.split())
    form = cohort.read_csv("out/check_next.csv")
    form.assign(label=truth[form.place.str[1:].astype(int)]).to_csv("out/check_next.csv", index=False)
    for _ in range(2):
        cohort.ssfcm(*words.split(), "--labels", "out/check_next.csv")
        result = ssfcm.read_result("out")
        assert result.memberships.given_label.tolist() == truth[3:].tolist() and result.summary["n_checked"] == 15
