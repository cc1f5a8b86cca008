"""Tables whose index holds the ids and the time, as sktime's do, to and from the long tables of tercet."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from tercet.tables import column_name

# Results of several targets have a column of this name.
_TARGET = "target"


@dataclass(frozen=True)
class Indexed:
    """The targets, and any predictors. The last level of their index is the time. Predictors may have more rows."""

    targets: Any
    predictors: Any

    def extended(self, targets: Any, predictors: Any) -> Self:
        """With rows added or replaced. Predictors count only if there were some from the start."""
        return type(self)(_joined(self.targets, targets), _joined(self.predictors, predictors))

    @property
    def target_names(self) -> list[str]:
        return [column_name(label) for label in self.targets.columns]

    @property
    def predictor_names(self) -> list[str]:
        names = [] if self.predictors is None else map(column_name, self.predictors.columns)
        return [f"{name} (X)" if name in self.target_names else name for name in names]

    @property
    def id_names(self) -> list[str]:
        return self._key_names[:-1]

    @property
    def time_name(self) -> str:
        return self._key_names[-1]

    @property
    def _key_names(self) -> list[str]:
        """The levels keep their names where those are free."""
        labels = self.targets.index.names
        taken = [*self.target_names, *self.predictor_names, _TARGET, "forecast", *labels]
        spare = [*(f"(level {level})" for level in range(len(labels) - 1)), "(time)"]
        pairs = zip(labels, spare, strict=True)
        return [label if isinstance(label, str) and taken.count(label) == 1 else other for label, other in pairs]

    def times(self, origin: Any) -> Any:
        times = _times(self.targets).unique()
        return times[times <= origin]

    def has_predictors_after(self, origin: Any) -> bool:
        return self.predictors is not None and bool((_times(self.predictors) > origin).any())

    def index_at(self, stamps_after: Callable[[Any], Any], origin: Any) -> Any:
        """Every series at the stamps that go with its own last one, up to `origin`."""
        past = self.targets.index[_times(self.targets) <= origin]
        if past.nlevels == 1:
            return stamps_after(origin).rename(past.name)
        ends = (
            pd.Series(past.get_level_values(-1), past.droplevel(-1)).groupby(level=list(range(past.nlevels - 1))).max()
        )
        codes, distinct = ends.factorize()
        first, *others = map(stamps_after, distinct)
        levels = [ends.index.get_level_values(level).repeat(len(first)) for level in range(ends.index.nlevels)]
        times = first.append(others)[(codes[:, None] * len(first) + np.arange(len(first))).ravel()]
        return pd.MultiIndex.from_arrays([*levels, times], names=past.names)

    def history(self, origin: Any, ahead: Any = None) -> Any:
        """The targets up to `origin`, and the predictors in all rows but those of the index `ahead`.

        Lags and leads reach the predictors between and beyond the stamps that are forecast.
        """
        past = self.targets[_times(self.targets) <= origin]
        index = past.index
        if self.predictors is not None:
            others = self.predictors.index if ahead is None else self.predictors.index.difference(ahead)
            if index.nlevels > 1:
                others = others[others.droplevel(-1).isin(index.droplevel(-1).unique())]
            index = index.union(others)
        targets = past.reindex(index).set_axis(self.target_names, axis=1).reset_index(drop=True)
        return self.long(index).join(targets)

    def long(self, index: Any) -> Any:
        keys = pd.DataFrame({name: index.get_level_values(level) for level, name in enumerate(self._key_names)})
        if self.predictors is None:
            return keys
        return keys.join(self.predictors.reindex(index).set_axis(self.predictor_names, axis=1).reset_index(drop=True))

    def like_targets(self, table: Any, column: str, index: Any) -> Any:
        """A column of a result, in the rows of an index and with a column for each target."""
        names = self.target_names
        values = table.set_index(self._key_names)[column]
        if len(names) == 1:
            columns = [values.reindex(index)]
        else:
            of_row = table[_TARGET if self.id_names else table.columns[0]].to_numpy()
            columns = [values[of_row == name].reindex(index) for name in names]
        return pd.DataFrame(np.column_stack(columns), index, self.targets.columns)

    def neighbours(self, origin: Any) -> Any:
        """Each row's last earlier value; or where there is none, its next."""
        past = self.targets[_times(self.targets) <= origin].astype(float)
        series = past.index.droplevel(-1).factorize()[0] if past.index.nlevels > 1 else np.zeros(len(past))
        earlier = past.groupby(series).shift().groupby(series).ffill()
        return earlier.fillna(past.groupby(series).shift(-1).groupby(series).bfill())


def _times(table: Any) -> Any:
    return table.index.get_level_values(-1)


def _joined(old: Any, new: Any) -> Any:
    if old is None or new is None:
        return old
    both = pd.concat([old, new])
    return both[~both.index.duplicated(keep="last")].sort_index()
