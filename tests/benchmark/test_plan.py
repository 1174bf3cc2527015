from pathlib import Path

import pytest
import yaml

from ssfcm.benchmark.plan import Plan
from ssfcm.benchmark.tasks import CLUSTERS, DATA, DRAWS, METRICS
from ssfcm.config.root import Config, read_yaml
from ssfcm.utils.errors import InputError

ROOT = Path(__file__).parents[2]
TRIAL = {"datasets": ["iris"], "methods": ["ssfcm"]}
OURS = {"class": "ssfcm.FuzzyCMeans", "title": "Ours"}
SWEPT = {"a": {"class": "ssfcm.LMNN", "grid": {"n_neighbors": [3, 5], "tol": ["1e-3"]}}}


def trial(**keys):
    return {"studies": {"trial": TRIAL | keys}}


def resolved(config, name):
    return Plan(config).studies[name].study.plain()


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
        (trial(fractions=[0.1, 30]), r"studies.trial.fractions: 30 is not allowed. Give a fraction from 0 to 1"),
        (trial(fractions=[-0.1]), r"-0.1 is not allowed"),
        (trial(fractions=[0.1], per_class=[2]), "`per_class` and `fractions` both say"),
        (trial(per_class=[0.5]), "0.5 is not allowed. Give a whole number"),
        (trial(per_class=[2], side_information="pairs"), "`per_class` is about labels"),
        (trial(n_pairs=[20], side_information="labels"), "`n_pairs` draws pairs"),
        (trial(datasets=["iris", "wine"], overrides={"wine": {"per_class": 2}}), "the same one of"),
        (trial(noise=[0, 10]), "10 is not allowed. Give a share"),
        (trial(sampler="esy"), "Give random, easy, active"),
        (trial(sampler={"class": "sklearn.svm.SVC"}), "cannot be a sampler"),
        (trial(n_clusters="many"), "Give auto, or a whole number"),
        (trial(methods=["a", "b"]) | {"clusterers": dict.fromkeys("ab", OURS)}, "would both be called 'Ours'"),
        (
            {"clusterers": {"a": {"class": "tests.benchmark.lab.WantsConstraints"}}},
            "takes `constraints`, which would never",
        ),
        ({"clusterers": {"a": {"class": "sklearn.semi_supervised.SelfTrainingClassifier"}}}, "estimator: {class"),
        (trial(fractions=[float("nan")]), r"nan'? is not allowed"),
        (trial(check_rows=20), "folds: none"),
        (trial(titles={"ssfc": "S"}), "Did you mean 'ssfcm'"),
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
        ({"learners": {"a": {"class": "ssfcm.LMNN", "params": {"n_neighbors": [3, 5]}}}}, "One value belongs.*grid"),
        ({"learners": {"a": {"class": "sklearn.decomposition.PCA", "params": {"n_components": [2, 3]}}}}, "not a list"),
        ({"learners": {"a": {"class": "ssfcm.LMNN", "grid": {"k": [3]}}}}, "a.grid: Unknown parameter 'k'"),
        ({"learners": {"a": {"class": "ssfcm.LMNN", "tune": {"tol": 3}}}}, "Give a list"),
        ({"learners": {"a": {"class": "ssfcm.LMNN", "tune": {"tol": [1]}, "grid": {"tol": [2]}}}}, "both"),
        ({"learners": SWEPT, "analyses": {"own": {"table": __file__, "method": "a+fcm"}}}, "name one: a.n_neighbors=3"),
        (trial(repeats=1_000_000), "from 1 to 100,000"),
        (trial(repeats=True), "True is not allowed"),
        (trial(score="acuracy"), "Did you mean 'accuracy'"),
        ({"figures": {"style": "gplot"}}, "Did you mean 'ggplot'"),
    ],
)
def test_a_fault_is_named_with_its_fix(config, message):
    with pytest.raises(InputError, match=message):
        Plan(config)


def test_the_schema_file_follows_the_models():
    """Renew it with `python -m ssfcm.config.root > workflow/schemas/config.schema.yaml`."""

    def keys_and_defaults(schema):
        models = {"Config": schema} | schema["$defs"]
        return {(name, key): rule.get("default") for name in models for key, rule in models[name]["properties"].items()}

    stored = yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text())
    assert keys_and_defaults(stored) == keys_and_defaults(Config.model_json_schema())
    assert Config.parse(read_yaml(ROOT / "config.yaml")).seed == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("studies: {}\nseed: 1\nstudies: {}\n", "line 3: the key 'studies' is already given in line 1"),
        ("a:\n\tb: 1", "line 2: a tab"),
    ],
)
def test_a_fault_in_the_yaml_is_named_with_its_line(tmp_path, text, message):
    (tmp_path / "config.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_yaml(tmp_path / "config.yaml")


def test_lai2014_is_the_papers_37440_metric_fits():
    plan = Plan({"studies": {"lai2014": {"keep_metrics": True}}})
    cells = [cell.wildcards for cell in plan.studies["lai2014"].cells if cell.wildcards["learner"]]
    metrics = {(cell["dataset"], cell["protocol"], cell["learner"]) for cell in cells}
    assert sum(30 * plan.protocols[protocol].folds for _, protocol, _ in metrics) == 37_440


def test_a_grid_makes_a_variant_for_each_value():
    design = resolved({"learners": SWEPT, **trial(methods=["ssfcm", "a+ssfcm"])}, "trial")["datasets"]["iris"]
    assert list(design["methods"]) == ["ssfcm", "a[n_neighbors=3,tol=0.001]+ssfcm", "a[n_neighbors=5,tol=0.001]+ssfcm"]
    assert design["methods"]["a[n_neighbors=5,tol=0.001]+ssfcm"]["learner"]["params"] == {
        "n_neighbors": 5,
        "tol": 0.001,
    }


def test_a_list_passes_where_the_class_takes_one():
    network = {"class": "sklearn.neural_network.MLPClassifier", "params": {"hidden_layer_sizes": [5, 5]}}
    bayes = {"class": "sklearn.naive_bayes.GaussianNB", "params": {"priors": [0.5, 0.5]}}
    assert len(Plan({"clusterers": {"network": network, "bayes": bayes}}).config.clusterers) == 2


@pytest.mark.parametrize(("keys", "n_metrics"), [({}, 1), ({"tune": {"n_neighbors": [3, 5]}}, 2)])
def test_a_metric_is_shared_unless_it_is_judged_by_its_clusterer(keys, n_metrics):
    config = {"learners": {"a": {"class": "ssfcm.LMNN", **keys}}, **trial(methods=["a+ssfcm", "a+fcm"])}
    assert len({cell.wildcards["learner"] for cell in Plan(config).studies["trial"].cells}) == n_metrics


def test_values_from_the_command_line_may_be_text():
    as_text, as_numbers = trial(fractions=["0.2"], repeats="2", folds="4"), trial(fractions=[0.2], repeats=2, folds=4)
    assert Plan(as_text).studies["trial"].marker == Plan(as_numbers).studies["trial"].marker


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


def cached_files(config, name="trial"):
    study = Plan(config).studies[name]
    files = [path for pattern in (DATA, DRAWS, METRICS, CLUSTERS) for path in study.cached(pattern)]
    return set(files)


MINE = {"class": "tests.benchmark.lab.WithinClassScaler"}
SMALL = {"methods": ["ssfcm", "a+ssfcm"], "fractions": [0.2], "repeats": 2, "block_size": 2}


@pytest.mark.parametrize(
    ("learner", "keys", "new"),
    [
        ({"title": "Mine"}, {"title": "Trial", "score": "ari", "show": ["projections"]}, ""),
        ({"params": {"power": 2}}, {}, "a a+ssfcm"),
        ({}, {"methods": ["ssfcm", "a+ssfcm", "a+fcm"]}, "a+fcm"),
        ({}, {"fractions": [0.2, 0.4]}, "a a+ssfcm draws ssfcm"),
        ({}, {"noise": [0, 0.1]}, "a a+ssfcm draws ssfcm"),
        ({}, {"repeats": 4}, "a a+ssfcm draws ssfcm"),
        ({}, {"datasets": ["iris", "wine"]}, "a a+ssfcm data.npz draws ssfcm"),
        ({}, {"keep_metrics": False}, "a+ssfcm"),
    ],
)
def test_a_change_names_only_the_files_that_it_touches(learner, keys, new):
    before = cached_files({"learners": {"a": MINE}, **trial(**SMALL)})
    after = cached_files({"learners": {"a": MINE | learner}, **trial(**SMALL | keys)})
    assert sorted(Path(path).name.partition("-")[0] for path in after - before) == new.split()


@pytest.mark.parametrize("keys", [{"folds": 4}, {"scaling": "minmax"}, {"hide_class": "each"}, {"sampler": "easy"}])
def test_another_protocol_shares_only_the_table(keys):
    assert [Path(path).name for path in cached_files(trial()) & cached_files(trial(**keys))] == ["data.npz"]


def test_studies_share_their_fits():
    assert cached_files(trial(methods=["nca+ssfcm"])) < cached_files({}, "quickstart")


@pytest.mark.parametrize(
    ("keys", "ranked"),
    [({}, 3), ({"params": {"n_neighbors": 5}}, 5), ({"grid": {"n_neighbors": [2, 4]}}, 2)],
    ids=["the default", "the chosen value", "the first"],
)
def test_one_value_of_a_sweep_is_ranked(keys, ranked):
    swept = {"class": "ssfcm.LMNN", "grid": {"n_neighbors": [1, 3, 5]}} | keys
    study = Plan({"learners": {"a": swept}, **trial(methods=["ssfcm", "a+ssfcm"])}).studies["trial"].study
    assert study.rankings()[0, 0.1][1] == ["ssfcm", f"a[n_neighbors={ranked}]+ssfcm"]


def test_a_count_replaces_the_fractions_of_the_study_that_it_extends():
    design = resolved({"studies": {"ceccarelli2008": {"n_pairs": 50}}}, "ceccarelli2008")["datasets"]["yeast"]
    assert (design["fractions"], design["n_pairs"], design["side_information"]) == (None, [50], "both")


def test_an_analysis_may_not_read_a_file_that_it_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "results/own").mkdir(parents=True)
    (tmp_path / "results/own/label_next.csv").write_text("id,label\n")
    with pytest.raises(InputError, match="label_next.csv, which its results would replace"):
        Plan({"analyses": {"own": {"table": __file__, "labels": "results/own/label_next.csv"}}})
