"""The paper's Tables 1 to 7, and four more in their layout, as plain text that any template can set."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from xbench.experiment.results import DatasetResult, MethodResult, Results
from xbench.report import notes, paper
from xbench.report.aggregation import Summary, aggregate

COSTS = {
    "fit_seconds": "Fit, s",
    "predict_seconds": "Predict, s",
    "peak_memory_mb": "Memory, MB",
    "model_mb": "Model, MB",
}


@dataclass(frozen=True)
class Figure:
    value: str
    spread: str = ""
    best: bool = False
    published: bool = False
    other_split: bool = False
    splits: str = ""
    """Such as "7/10", for a mean over fewer splits than were asked for."""


@dataclass(frozen=True)
class Entry:
    """A place in a table. A published figure stands under a measured one, or alone."""

    main: Figure | None
    beneath: Figure | None = None
    cause: str = ""
    """In place of a figure, for a method without any result."""


@dataclass(frozen=True)
class Row:
    label: str
    entries: list[Entry]


@dataclass(frozen=True)
class Table:
    number: int
    caption: str
    headings: list[str]
    groups: list[tuple[str, list[Row]]]
    """Rows by dataset."""
    notes: list[str] = field(default_factory=list)


class Column(NamedTuple):
    title: str
    method: str
    name: str | None
    """In the experiment. None for a method that was not run."""


def build_tables(results: Results) -> list[Table]:
    builder = _Builder(results)
    # Measured columns come first, so that a narrow page never shows only published ones.
    everyone = sorted(builder.columns(tuple(paper.METHODS), with_others=True), key=lambda column: not column.name)
    pair = builder.columns(paper.OWN_METHODS, with_others=False)
    measured = [column for column in everyone if column.name]
    beyond_pair = measured if set(measured) - set(pair) else []
    tables = [
        builder.statistics(),
        builder.scores(2, "P", "Precision at k", everyone),
        builder.scores(3, "P", "Precision at k, autoregressive and non-autoregressive", pair),
        builder.scores(4, "nDCG", "nDCG at k", everyone),
        builder.scores(5, "nDCG", "nDCG at k, autoregressive and non-autoregressive", pair),
        builder.scores(6, "PSP", "Propensity-scored precision at k, autoregressive and non-autoregressive", pair),
        builder.scores(7, "PSnDCG", "Propensity-scored nDCG at k, autoregressive and non-autoregressive", pair),
        builder.scores(8, "PSP", "Propensity-scored precision at k, all measured methods", beyond_pair),
        builder.scores(9, "PSnDCG", "Propensity-scored nDCG at k, all measured methods", beyond_pair),
        builder.scores(10, "recall", "Recall at k", measured),
        builder.costs(11, measured),
    ]
    return [table for table in tables if len(table.headings) > 2 and table.groups]


class _Builder:
    def __init__(self, results: Results) -> None:
        self.manifest, self.summaries = results.manifest, aggregate(results.scores)
        self.marks = {(cell.dataset, cell.method): cell.mark for cell in reversed(self.manifest.cells) if cell.mark}
        self.datasets = [each for each in self.manifest.datasets if not (each.optional and each.problem)]
        in_paper = any(dataset.dataset in paper.TABLE_1 for dataset in self.datasets)
        self.published = self.manifest.experiment["published"] if in_paper else "none"

    def columns(self, paper_methods: tuple[str, ...], with_others: bool) -> list[Column]:
        """The paper's methods in its order, then any others in the experiment's."""

        def column(method: MethodResult) -> Column:
            return Column(method.title, method.method, method.name)

        columns = []
        for id_ in paper_methods:
            columns += [column(method) for method in self.manifest.methods if method.method == id_]
            if self.published != "none" and all(method.method != id_ for method in self.manifest.methods):
                columns.append(Column(paper.METHODS[id_], id_, None))
        return columns + [
            column(each) for each in self.manifest.methods if with_others and each.method not in paper_methods
        ]

    def statistics(self) -> Table:
        groups = []
        for dataset in self.datasets:
            if dataset.statistics:
                entries = [Entry(Figure(str(dataset.statistics[name]))) for name in paper.STATISTICS]
            elif self.published != "none" and dataset.dataset in paper.TABLE_1:
                entries = [Entry(Figure(str(value), published=True)) for value in paper.TABLE_1[dataset.dataset]]
            else:
                entries = [Entry(None)] * len(paper.STATISTICS)
            groups.append((notes.dataset_title(dataset), [Row(dataset.domain, entries)]))
        headings = ["Dataset", "Domain", "# Features", "# Labels", "# Training", "# Testing"]
        return Table(1, "Datasets.", headings, groups, self._notes(groups, []))

    def scores(self, number: int, metric: str, subject: str, columns: list[Column]) -> Table:
        groups = [
            (
                notes.dataset_title(dataset),
                [self._score_row(number, dataset, metric, k, columns) for k in self.manifest.experiment["ks"]],
            )
            for dataset in self.datasets
        ]
        caption = f"{subject}: percent, mean ± sample standard deviation. The best measured mean is bold."
        return Table(number, caption, _headings(columns), groups, self._notes(groups, columns))

    def costs(self, number: int, columns: list[Column]) -> Table:
        groups = []
        for dataset in self.datasets:
            rows = []
            for metric, label in COSTS.items():
                figures = {column: self._measured(dataset, column, metric, scale=1, digits=1) for column in columns}
                rows.append(Row(label, [self._entry(dataset, column, figures[column]) for column in columns]))
            groups.append((notes.dataset_title(dataset), rows))
        caption = (
            "Wall-clock time, peak memory and the model's size a split, taken while other cells may have been running."
        )
        return Table(number, caption, _headings(columns), groups, self._notes(groups, columns))

    def _score_row(self, table: int, dataset: DatasetResult, metric: str, k: int, columns: list[Column]) -> Row:
        measured = [self._measured(dataset, column, f"{metric}@{k}", scale=100, digits=2) for column in columns]
        # Published figures come from other splits and other code, so they do not compete.
        best = max((float(figure.value) for figure in measured if figure), default=None)
        entries = []
        for column, figure in zip(columns, measured, strict=True):
            published = self._published(table, dataset, column, k)
            if figure and float(figure.value) == best:
                figure = replace(figure, best=True)
            beneath = published if self.published == "beside" else None
            entries.append(self._entry(dataset, column, figure, beneath) if column.name else Entry(published))
        return Row(f"{metric}@{k}", entries)

    def _entry(
        self, dataset: DatasetResult, column: Column, main: Figure | None, beneath: Figure | None = None
    ) -> Entry:
        mark = "no data" if dataset.problem else self.marks.get((dataset.name, column.name or ""), "")
        return Entry(main, beneath, "" if main else mark)

    def _measured(self, dataset: DatasetResult, column: Column, metric: str, scale: int, digits: int) -> Figure | None:
        summary: Summary | None = self.summaries.get((dataset.name, column.name or "", metric))
        if summary is None:
            return None
        asked = len(dataset.split_fingerprints)
        spread = "" if summary.std is None else f"{scale * summary.std:.{digits}f}"
        splits = f"{summary.splits}/{asked}" if summary.splits < asked else ""
        return Figure(f"{scale * summary.mean:.{digits}f}", spread, splits=splits)

    def _published(self, table: int, dataset: DatasetResult, column: Column, k: int) -> Figure | None:
        if not dataset.dataset or not (printed := paper.figures().get((table, dataset.dataset, column.method, k))):
            return None
        ours = (
            tuple(map(dataset.statistics.get, paper.STATISTICS))
            if dataset.statistics
            else paper.TABLE_1[dataset.dataset]
        )
        return Figure(*printed, published=True, other_split=ours != paper.shape_behind(dataset.dataset, column.method))

    def _notes(self, groups: list[tuple[str, list[Row]]], columns: list[Column]) -> list[str]:
        entries = [entry for _, rows in groups for row in rows for entry in row.entries]
        figures = [figure for entry in entries for figure in (entry.main, entry.beneath) if figure]
        sentences = notes.protocol(self.datasets)
        if any(figure.published for figure in figures):
            sentences.append(f"† Published by {paper.CITATION}, not measured here.")
        if any(figure.other_split for figure in figures):
            sentences.append(notes.other_split(self.datasets))
        if any(figure.splits for figure in figures):
            sentences.append("(n/m): a mean over n of the m splits.")
        names = [column.name for column in columns if column.name]
        return sentences + notes.dataset_caveats(self.datasets) + notes.failures(self.manifest, names)


def _headings(columns: list[Column]) -> list[str]:
    return ["Dataset", "Metric", *(column.title if column.name else f"{column.title}†" for column in columns)]
