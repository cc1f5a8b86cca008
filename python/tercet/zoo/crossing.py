"""`cross=True`: the other series that lead each one, as its predictors."""

from dataclasses import dataclass, replace
from typing import Any, Self

from tercet import _core
from tercet.tables import Batch, Predictor, free_name, value_text


@dataclass(frozen=True)
class Crossing:
    """Series go by their keys.

    Attributes:
        names: For each series that leads any other, what its predictor is called.
        leaders: For each series that follows any other, those that it follows.
    """

    names: dict[int, str]
    leaders: dict[int, list[int]]

    @classmethod
    def of(cls, batch: Batch, threads: int | None) -> Self:
        keys, found = batch.panel.keys().tolist(), _core.leaders(batch.panel, threads)
        layout, names = batch.layout, {}
        ids, targets = (each.tolist() for each in batch.panel.identities())
        taken = {*layout.columns, *batch.issued_names} - set(layout.targets)
        for series in sorted({leader for own in found for leader in own}):
            parts = ", ".join(value_text(column[ids[series]]) for column in batch.ids.values)
            name = layout.targets[targets[series]] + (f"[{parts}]" if layout.ids else "")
            names[keys[series]] = free_name(name, taken)
        return cls(names, {key: [keys[leader] for leader in own] for key, own in zip(keys, found, strict=True) if own})

    def applied(self, batch: Batch) -> Batch:
        """A leader that the batch lacks is an empty predictor, which forecasts then do without."""
        places = {key: place for place, key in enumerate(batch.panel.keys().tolist())}
        columns = {key: column for column, key in enumerate(self.names)}
        links = [
            (places[follower], columns[leader], places[leader])
            for follower, own in self.leaders.items()
            for leader in own
            if follower in places and leader in places
        ]
        names = list(self.names.values())
        layout = replace(batch.layout, predictors=(*batch.layout.predictors, *map(Predictor, names)))
        return replace(batch, panel=batch.panel.with_leaders(names, links), layout=layout)

    def to_json(self) -> dict[str, Any]:
        return {"names": list(self.names.items()), "leaders": list(self.leaders.items())}

    @classmethod
    def from_json(cls, saved: Any) -> Self:
        return cls(dict(saved["names"]), dict(saved["leaders"]))
