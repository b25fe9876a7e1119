"""An experiment's table."""

from collections.abc import Callable
from typing import NamedTuple

from .model import Case, Device, Estimate, Experiment
from .sweep import Parameter, parameters_of


class Column(NamedTuple):
    title: str
    cell: Callable[[Case], str]
    numeric: bool = True


class Row(NamedTuple):
    case: Case
    labels: list[str]
    cells: list[str]


class Table(NamedTuple):
    parameters: list[str]
    columns: list[Column]
    rows: dict[Device, list[Row]]

    @property
    def length(self) -> int:
        return sum(map(len, self.rows.values()))


def shown(estimate: Estimate | None) -> str:
    return estimate.value.text if estimate else ""


def chosen(case: Case) -> str:
    automatic = (name for name, value in case.params.items() if value == "auto" and name not in case.labels)
    return ", ".join(f"{name} {case.resolved[name]}" for name in automatic if name in case.resolved)


COLUMNS = (
    Column("time", lambda case: shown(case.time)),
    Column("±", lambda case: case.spread.text),
    Column("a load", lambda case: shown(case.latency)),
    Column("traffic beside it", lambda case: case.background.text),
    Column("rate", lambda case: shown(case.rate)),
    Column("speed-up", lambda case: "baseline" if case.is_baseline else shown(case.speedup)),
    Column("of ceiling", lambda case: shown(case.share)),
    Column("one pass", lambda case: case.one_pass.text),
    Column("level", lambda case: case.level, numeric=False),
    Column("predicted", lambda case: case.predicted, numeric=False),
    Column("auto chose", chosen, numeric=False),
    Column("marks", lambda case: ", ".join(case.marks + case.notes), numeric=False),
)


def label_of(case: Case, parameter: Parameter) -> str:
    return case.labels.get(parameter.name) or parameter.label(parameter.of(case))


def hardware_column(title: str) -> Column:
    return Column(title, lambda case: case.hardware.get(title, ""))


def table_of(experiment: Experiment) -> Table:
    cases, parameters = experiment.cases, parameters_of(experiment)
    columns = [column for column in COLUMNS if column is COLUMNS[0] or any(map(column.cell, cases))]
    columns += map(hardware_column, dict.fromkeys(title for case in cases for title in case.hardware))
    rows = {
        series.device: [
            Row(
                case, [label_of(case, each) for each in parameters], [column.cell(case) for column in columns]
            )
            for case in series.cases
        ]
        for series in experiment.series
    }
    return Table([parameter.title for parameter in parameters], columns, rows)
