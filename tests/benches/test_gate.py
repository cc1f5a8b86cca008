import json
import math
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture
def gate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT)
    from benches import gate

    return gate


@pytest.mark.parametrize(("factor", "passes"), [(0.9, True), (1.009, True), (1.011, False), (math.nan, False)])
@pytest.mark.parametrize("measure", ["mase", "sql"])
def test_a_loss_of_over_one_percent_fails(gate, measure, factor, passes):
    recorded = json.loads(gate.RECORD.read_text())
    today = {task: row | {measure: row[measure] * factor} for task, row in recorded.items()}
    assert (gate.compare(today, recorded) == []) == passes


@pytest.mark.parametrize(("factor", "passes"), [(1.049, True), (1.051, False), (math.nan, False)])
@pytest.mark.parametrize("measure", ["mase", "sql"])
def test_a_loss_of_over_five_percent_on_one_task_fails_whatever_the_others_gain(gate, measure, factor, passes):
    recorded = json.loads(gate.RECORD.read_text())
    today = {
        task: row | {measure: row[measure] * (factor if task == "m1_yearly" else 0.9)} for task, row in recorded.items()
    }
    faults = gate.compare(today, recorded)
    assert faults == [] if passes else f"{measure} of m1_yearly" in faults[-1]


def test_the_record_has_every_task_and_a_missing_one_fails(gate):
    recorded = json.loads(gate.RECORD.read_text())
    assert recorded.keys() == gate.builtin.TASKS.keys()
    assert "dax" in gate.compare({task: row for task, row in recorded.items() if task != "dax"}, recorded)[0]
