"""Tables whose equivalence classes are known, and ChronoEpilogi written plainly on statsmodels and SciPy."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import signal, stats

MODELS = {"continuous": sm.OLS, "count": sm.Poisson, "binary": sm.Logit}


def known_classes(rows, width, max_lag, causes, seed, kind="continuous"):
    """A table and its classes. Every second cause of `y` has two stand-ins, and each has a noisy, redundant echo."""
    rng = np.random.default_rng(seed)
    values = rng.standard_normal((width, rows + max_lag))
    for series in values:
        series[:] = signal.lfilter([0.85], [1, -rng.uniform(0.3, 0.7)], series)
    spare, classes, drive = list(rng.permutation(width)), [], np.zeros(rows)
    for cause in range(causes):
        members, lag = [spare.pop() for _ in range(3 if cause % 2 else 1)], rng.integers(1, max_lag + 1)
        source = values[members[0]]
        drive += (-1) ** cause * rng.uniform(0.35, 0.55) * source[max_lag - lag : -lag]
        for member, delay in zip(members[1:], (0, lag - 1), strict=False):
            values[member] = rng.normal() - rng.uniform(1, 3) * np.roll(source, delay)
        values[spare.pop()] += source
        classes.append([f"x{member}" for member in members])
    table = pd.DataFrame(values[:, max_lag:].T, columns=[f"x{place}" for place in range(width)], copy=False)
    if kind == "count":
        table["y"] = rng.poisson(np.exp(drive / 2))
    elif kind == "binary":
        table["y"] = rng.logistic(size=rows) < 2 * drive
    else:
        table["y"] = drive + rng.standard_normal(rows)
    return table, classes


def as_sets(classes):
    return {frozenset(members) for members in classes}


def lagged(table, names, lags):
    """An intercept and the named columns at each lag, with text as indicators. Rows that lack one hold NaN."""
    parts = {"const": np.ones(len(table))}
    for name in names:
        column = table[name]
        if pd.api.types.is_numeric_dtype(column):
            terms = {name: column.astype(float)}
        else:
            levels = sorted(column.dropna().unique())[1:]
            terms = {f"{name}={level}": (column == level).astype(float).mask(column.isna()) for level in levels}
        parts |= {f"{term}@{lag}": values.shift(lag) for term, values in terms.items() for lag in lags}
    return pd.DataFrame(parts, index=table.index)


def fit(target, design, kind="continuous"):
    options = {} if kind == "continuous" else {"disp": 0}
    return MODELS[kind](target.astype(float), design, missing="drop").fit(**options)


def model_test(table, target, given, added, lags, kind="continuous", method="lr-test"):
    """The p-value of adding one series. Both models use the rows that the larger one can."""
    design = lagged(table, [*given, added], lags).dropna()
    base = lagged(table, given, lags).columns
    smaller, larger = (fit(table[target][design.index], each, kind) for each in (design[base], design))
    restriction = np.eye(design.shape[1])[len(base) :]
    if method == "lr-test":
        return stats.chi2.sf(2 * (larger.llf - smaller.llf), len(restriction))
    return float(larger.wald_test(restriction, use_f=method == "f-test", scalar=True).pvalue)


class Baseline:
    """The phases "FB" and "FBEV" on a complete numeric table, with the level shared out among the candidates."""

    def __init__(self, table, target, max_lag, kind="continuous"):
        self.names = [name for name in table if name != target]
        self.values, self.target = table[[*self.names, target]].to_numpy(float), len(self.names)
        self.max_lag, self.kind, self.level, self.fits = max_lag, kind, 0.05 / len(self.names), {}

    def at(self, lag, series):
        return self.values[self.max_lag - lag : len(self.values) - lag, series]

    def fit(self, series):
        """The log-likelihood and the residuals."""
        if frozenset(series) not in self.fits:
            design = np.hstack([self.at(lag, [self.target, *series]) for lag in range(1, self.max_lag + 1)])
            model = fit(self.at(0, self.target), sm.add_constant(design), self.kind)
            self.fits[frozenset(series)] = model.llf, self.at(0, self.target) - model.predict()
        return self.fits[frozenset(series)]

    def p_value(self, given, added):
        return stats.chi2.sf(2 * (self.fit([*given, added])[0] - self.fit(given)[0]), self.max_lag)

    def ranked(self, given, candidates):
        """Each candidate with the values of its best lag, the strongest first."""
        residuals, spread = stats.zscore(self.fit(given)[1]), self.values.std(axis=0)
        products = [residuals @ self.at(lag, slice(None)) for lag in range(1, self.max_lag + 1)]
        strength = np.abs(products) / spread
        order = sorted(candidates, key=lambda series: -strength[:, series].max())
        return {series: self.at(1 + strength[:, series].argmax(), series) for series in order}

    def boundary(self):
        selected, free = [], set(range(self.target))
        while free and self.p_value(selected, best := next(iter(self.ranked(selected, free)))) < self.level:
            selected.append(best)
            free.remove(best)
        while selected:
            p_values = [self.p_value([each for each in selected if each != one], one) for one in selected]
            if max(p_values) < self.level:
                break
            del selected[np.argmax(p_values)]
        return selected

    def classes(self, equivalents=True):
        selected = self.boundary()
        classes, free = [[one] for one in selected], set(range(self.target)) - set(selected)
        for members in classes if equivalents else ():
            given = [each for each in selected if each != members[0]]
            ranked, residuals = self.ranked(given, free | {members[0]}), self.fit(given)[1]
            own = ranked.pop(members[0])
            for candidate, values in ranked.items():
                beyond = (partial_correlation(residuals, *pair)[1] for pair in ((values, own), (own, values)))
                if stats.pearsonr(residuals, values).pvalue >= 0.05 or min(beyond) <= 0.05:
                    break
                free.remove(candidate)
                members += [candidate] * int(self.p_value(given, candidate) < self.level)
        return [[self.names[member] for member in members] for members in classes]


def partial_correlation(x, y, given):
    """The correlation of what regressions on `given` leave of `x` and `y`, and its p-value."""
    design = np.column_stack([np.ones(len(x)), stats.zscore(given)])
    left = [each - design @ np.linalg.lstsq(design, each, rcond=None)[0] for each in map(stats.zscore, (x, y))]
    if min(each.std() for each in left) < 1e-6:
        return 0.0, 1.0
    correlation, spare = np.corrcoef(left)[0, 1], len(x) - np.linalg.matrix_rank(design) - 1
    return correlation, 2 * stats.t.sf(abs(correlation) * np.sqrt(spare / (1 - correlation**2)), spare)
