"""Least squares refitted from nothing after every change."""

import numpy as np


class RefittedLeastSquares:
    def __init__(self, target):
        self.target, self.columns = np.asarray(target, float), []

    def _solve(self, target):
        design = np.reshape(self.columns, (-1, len(target))).T
        scales = np.abs(design).max(axis=0)
        solution = np.linalg.lstsq(design / scales, target, rcond=None)[0]
        return solution / scales, target - (design / scales) @ solution

    def add(self, column):
        unit = np.asarray(column, float) / (np.abs(column).max() or 1)
        independent = np.linalg.norm(self._solve(unit)[1]) > 1e-10 * np.linalg.norm(unit)
        self.columns += [column] * int(independent)
        return independent

    def remove(self, index):
        del self.columns[index]

    def coefficients(self):
        return self._solve(self.target)[0]

    def residuals(self):
        return self._solve(self.target)[1]
