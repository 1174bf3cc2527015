"""The built-in methods, as import paths. Nothing here imports one, so editing a method reruns no other."""

LEARNERS = {
    "gdml": "ssfcm.learners.gdml.GDML",
    "nca": "ssfcm.learners.nca.NCA",
    "mcml": "ssfcm.learners.mcml.MCML",
    "lmnn": "ssfcm.learners.lmnn.LMNN",
    "debie": "ssfcm.learners.debie.DeBie",
    "itml": "ssfcm.learners.itml.ITML",
    "rca": "ssfcm.learners.rca.RCA",
}
CLUSTERERS = {
    "kmeans": "ssfcm.clustering.kmeans.KMeans",
    "fcm": "ssfcm.clustering.fcm.FuzzyCMeans",
    "ssfcm": "ssfcm.clustering.ssfcm.SemiSupervisedFCM",
    "ssfc": "ssfcm.clustering.ssfc.ClusterMetricFCM",
    "ssfc_auto": "ssfcm.methods.shrinkage.ssfc.ShrunkClusterMetricFCM",
    "guided": "ssfcm.clustering.guided.GuidedFCM",
    "cop_kmeans": "ssfcm.clustering.constrained.COPKMeans",
    "pck_means": "ssfcm.clustering.constrained.PCKMeans",
    "mpck_means": "ssfcm.clustering.constrained.MPCKMeans",
}
SAMPLERS = {"easy": "ssfcm.model_selection.sampling.EasySampler", "active": "ssfcm.methods.active.ActiveSampler"}
# It is the learner `auto` by itself, and `NAME_shrunk` around each of the others.
SHRUNK_METRIC = "ssfcm.methods.shrinkage.ShrunkMetric"
CLUSTER_CLASSIFIER = "ssfcm.clustering.classifier.ClusterClassifier"
# What a model file may hold, by the name that it has there. A change of fields needs an upgrade.
STORED_CLASSES = {
    "arcsinh": "ssfcm.preprocessing.values.Arcsinh",
    "arcsinh scaling": "ssfcm.preprocessing.scaling.ArcsinhScaling",
    "batch shift": "ssfcm.preprocessing.batches.BatchShift",
    "chain": "ssfcm.preprocessing.step.Chain",
    "clip": "ssfcm.preprocessing.values.Clip",
    "column scale": "ssfcm.preprocessing.columns.ColumnScale",
    "count normaliser": "ssfcm.preprocessing.counts.CountNormaliser",
    "dense": "ssfcm.preprocessing.columns.Dense",
    "encoding": "ssfcm.io.dataset.Encoding",
    "fdr curve": "ssfcm.model_selection.calls.FdrCurve",
    "frame encoder": "ssfcm.preprocessing.categories.FrameEncoder",
    "gap filler": "ssfcm.preprocessing.gaps.GapFiller",
    "guided centres": "ssfcm.clustering.guided.outliers.Centres",
    "guided model": "ssfcm.clustering.guided.model.GuidedModel",
    "log": "ssfcm.preprocessing.values.Log",
    "most variable": "ssfcm.preprocessing.columns.MostVariable",
    "network": "ssfcm.clustering.guided.networks.Network",
    "one-hot": "ssfcm.preprocessing.categories.OneHot",
    "profiles": "ssfcm.clustering.mixtures.Profiles",
    "support": "ssfcm.clustering.guided.support.Support",
    "template": "ssfcm.preprocessing.alignment.Template",
    "term": "ssfcm.clustering.guided.model.Term",
    "typicality": "ssfcm.model_selection.typicality.Typicality",
    "undetected": "ssfcm.preprocessing.undetected.Undetected",
}


def defining_path(path: str) -> str:
    """Turn a short path such as `ssfcm.LMNN` into that of the module which defines it; others pass through."""
    built_in = (*LEARNERS.values(), *CLUSTERERS.values(), SHRUNK_METRIC, CLUSTER_CLASSIFIER)
    return {f"ssfcm.{full.rpartition('.')[2]}": full for full in built_in}.get(path, path)
