"""Methods as a researcher might write them, outside the package."""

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


class Counted(WithinClassScaler):
    """Leaves a mark for each fit."""

    def fit(self, X, y):
        with open("fits.txt", "a") as file:
            file.write(".")
        return super().fit(X, y)
