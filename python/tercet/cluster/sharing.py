"""What the series of a table learn from each other, learnt once on the driver from a sample of them.

One machine samples the series whose ids hash lowest. Those keys come first, so that only the sample travels.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from tercet import _core
from tercet.cluster.parts import Part
from tercet.cluster.tasks import Parts
from tercet.forecaster import Forecaster
from tercet.tables import Batch, Ids

# From a part and its cores to its series as the model will get them, or None if it has none.
Read = Callable[[Part, int], Batch | None]


def learn_shared(parts: Parts, read: Read, model: Forecaster) -> bytes | None:
    if not model.get_params().get("pool"):
        return None
    keys = list(parts.ask(partial(_lowest_keys, read, _core.POOLED_SERIES)))
    if not keys:
        return None
    highest = np.sort(np.concatenate(keys))[: _core.POOLED_SERIES][-1]
    samples = list(parts.ask(partial(_sample, read, highest)))
    return model._learn_shared(replace(samples[0], panel=_core.join_panels([each.panel for each in samples])))


def _lowest_keys(read: Read, count: int, part: Part, cores: int) -> NDArray[np.uint64] | None:
    batch = read(part, cores)
    return None if batch is None else np.sort(batch.panel.keys())[:count]


def _sample(read: Read, highest: np.uint64, part: Part, cores: int) -> Batch | None:
    batch = read(part, cores)
    if batch is None or not (chosen := np.flatnonzero(batch.panel.keys() <= highest).tolist()):
        return None
    # No model reads further back. Joining drops the other series' names.
    panel = _core.join_panels([batch.panel.select(chosen).tail(_core.POOLED_ROWS)])
    return Batch(panel, batch.layout, batch.options, Ids(()))
