from pathlib import Path

import pytest
import yaml

from ssfcm.config.checking import check_config
from ssfcm.errors import InputError
from ssfcm.pipeline.plan import Plan
from ssfcm.pipeline.study.resolving import built_in_config

ROOT = Path(__file__).parents[2]
TRIAL = {"datasets": ["iris"], "methods": ["ssfcm"]}


def trial(**keys):
    return {"studies": {"trial": TRIAL | keys}}


def resolved(config, name):
    return Plan(config, ROOT).studies[name].results.params["study"]


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"sead": 1}, "Unknown key 'sead'. Did you mean 'seed'"),
        ({"version": 2}, "version"),
        ({"seed": -1}, "at seed: -1 is not allowed. Give a whole number, at least 0"),
        (trial(fraction=[0.1]), "at studies.trial: Unknown key 'fraction'. Did you mean 'fractions'"),
        (trial(datasets=["irs"]), "Unknown data set 'irs'. Did you mean 'iris'"),
        (trial(methods=["lmn+ssfcm"]), "Unknown learner 'lmn'. Did you mean 'lmnn'"),
        (trial(methods=["guidd"]), "Unknown clusterer 'guidd'. Did you mean 'guided'"),
        (trial(methods=["lmnn"]), r"'lmnn\+ssfcm'"),
        (trial(methods=["nca+lmnn+fcm"]), "several learners"),
        (trial(methods=["fcm", "fcm"]), "fcm is listed twice"),
        (trial(methods="fcm"), "Give a list"),
        (trial(fractions=[0.1, 30]), r"studies.trial.fractions: 30 is not allowed. Give a fraction in \(0, 1\]"),
        (trial(fractions=[0]), r"0 is not allowed"),
        (trial(fractions=[float("nan")]), r"nan'? is not allowed"),
        (trial(folds=1), "2 or more, or none"),
        (trial(scaling="standart"), "Did you mean 'standard'"),
        (trial(compare_to="fcm"), "must be among the study's `methods`"),
        (trial(show=["projection"]), "Did you mean 'projections'"),
        (trial(overrides={"wine": {"folds": 2}}), "overrides: Unknown data set 'wine'"),
        (trial(side_information="pairs"), "'ssfcm' needs labels"),
        (trial(methods=["fcm"], side_information="pairs", score="accuracy"), "undefined"),
        (trial(extends="trial"), "extends itself"),
        (trial(extends="lai2015"), "Did you mean 'lai2014'"),
        ({"studies": {"a": {"extends": "b"}, "b": {"extends": "a"}}}, "extends itself"),
        ({"studies": {"trial": {"datasets": ["iris"]}}}, "Add the key 'methods'"),
        ({"studies": {"figures": TRIAL}}, "'figures' is reserved"),
        ({"studies": {"../up": TRIAL}}, "starts with a letter or digit"),
        ({"studies": {2026: TRIAL}}, "quote a number"),
        ({"datasets": {"own": {"table": "no.csv", "label_column": "a"}}}, "datasets.own: There is no file 'no.csv'"),
        ({"datasets": {"own": {"tabel": "no.csv"}}}, "Did you mean 'table'"),
        ({"datasets": {"own": {"table": __file__}}}, "Add `label_column` or `labels`"),
        ({"analyses": {"own": {"table": __file__, "method": "kmean"}}}, "Did you mean 'kmeans'"),
        ({"learners": {"a": {"class": "nolab.Mine"}}}, "Cannot import 'nolab'"),
        ({"learners": {"a": {"class": "ssfcm.LMN"}}}, "Did you mean 'LMNN'"),
        ({"learners": {"a": {"class": "ssfcm.LMNN", "params": {"n_neighbours": 5}}}}, "Did you mean 'n_neighbors'"),
        ({"learners": {"a": {"class": "ssfcm.FuzzyCMeans"}}}, "cannot be a learner"),
        ({"figures": {"style": "gplot"}}, "Did you mean 'ggplot'"),
    ],
)
def test_a_fault_is_named_with_its_fix(config, message):
    with pytest.raises(InputError, match=message):
        Plan(config, ROOT)


def test_the_shipped_configs_fit_the_schema():
    schema = ROOT / "workflow/schemas/config.schema.yaml"
    assert set(check_config(built_in_config(), schema)["studies"]) >= {
        "quickstart",
        "lai2014",
        "ceccarelli2008",
        "shootout",
    }
    assert check_config(yaml.safe_load((ROOT / "config.yaml").read_text()), schema)["seed"] == 0


def test_lai2014_is_the_papers_37440_metric_fits():
    plan = Plan({}, ROOT)
    metrics = [path for path in plan.studies["lai2014"].results.inputs["cached"] if "/metrics/" in path]
    names = [path.partition("/metrics/")[2].removesuffix(".npz") for path in metrics]
    assert sum(plan.cache.jobs["metrics", name].n_fits for name in names) == 37_440


def test_values_from_the_command_line_may_be_text():
    as_text, as_numbers = trial(fractions=["0.2"], repeats="2", folds="4"), trial(fractions=[0.2], repeats=2, folds=4)
    assert Plan(as_text, ROOT).studies["trial"] == Plan(as_numbers, ROOT).studies["trial"]


def test_a_users_name_shadows_a_built_in_one_or_adjusts_it():
    assert list(resolved({"studies": {"lai2014": TRIAL}}, "lai2014")["datasets"]) == ["iris"]
    datasets = resolved({"studies": {"lai2014": {"folds": 4}}}, "lai2014")["datasets"]
    assert len(datasets) == 7 and {settings["folds"] for settings in datasets.values()} == {4}
    assert "ssfcm_mahalanobis" in datasets["pima"]["compare_to"]
    own = {"clusterers": {"ssfcm": {"class": "sklearn.cluster.Birch"}}, **trial()}
    assert resolved(own, "trial")["datasets"]["iris"]["methods"]["ssfcm"]["clusterer"]["class"].endswith("Birch")


def test_ntbc_joins_when_it_is_supplied():
    assert resolved({}, "lai2014")["absent_datasets"] == ["ntbc"]
    study = resolved({"datasets": {"ntbc": {"table": __file__, "label_column": "a"}}}, "lai2014")
    assert study["absent_datasets"] == [] and study["datasets"]["ntbc"]["folds"] == 10
