"""Methods as a researcher might write them, outside the package."""

import os

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class WithinClassScaler(TransformerMixin, BaseEstimator):
    def __init__(self, power=1):
        self.power = power

    def fit(self, X, y):
        assert (y >= 0).all()
        self.scale_ = (np.mean([X[y == code].std(axis=0) for code in np.unique(y)], axis=0) + 0.1) ** self.power
        return self

    def transform(self, X):
        return X / self.scale_


class FailsOnManyLabels(WithinClassScaler):
    def fit(self, X, y):
        if len(X) > 40:
            raise FloatingPointError("<too many> labels")
        return super().fit(X, y)


class Crashes(WithinClassScaler):
    def fit(self, X, y):
        os._exit(1)


class FromPairs(TransformerMixin, BaseEstimator):
    """Learns from pairs alone, under other names than ours."""

    def fit(self, X, y=None, ml=(), cl=()):
        self.scale_ = np.sqrt(np.mean([(X[i] - X[j]) ** 2 for i, j in ml], axis=0))
        return self

    def transform(self, X):
        return X / self.scale_


class WantsConstraints(BaseEstimator):
    def fit(self, X, y=None, constraints=None):
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)


class KnowsItsOwnRows(BaseEstimator):
    """Its fitted answer follows the first feature, and `predict` knows nothing. It assigns only the first cluster."""

    cluster_centers_ = np.zeros((3, 1))

    def fit(self, X, y=None):
        self.labels_ = X[:, 0].round().astype(int)
        self.assigned_ = self.labels_ == 0
        return self

    def predict(self, X):
        return np.arange(len(X)) % 3


class FirstRows:
    def sample(self, X, y, counts, rng):
        return np.concatenate([np.flatnonzero(y == code)[:count] for code, count in enumerate(counts)])
