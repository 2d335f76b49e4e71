"""What a run prints when it ends."""

from rich import box
from rich.table import Table

from xbench.experiment.plan import Plan
from xbench.experiment.results import Results, results_folder
from xbench.experiment.states import cause_of_failure
from xbench.report import notes
from xbench.report.aggregation import aggregate
from xbench.report.console import plain_console
from xbench.report.render import report_folder


def print_summary(plan: Plan) -> None:
    name = plan.experiment.name
    results = Results.read(results_folder(name))
    manifest = results.manifest
    console = plain_console()
    # The manifest's copy of a cause has lost its folders, and the user needs them.
    for dataset in plan.datasets:
        if problem := dataset.record().problem:
            outcome = "was left out" if dataset.config.optional else "is missing"
            console.print(f"\nDataset {dataset.config.name} {outcome}. {problem}")
    for job in plan.jobs():
        if not job.path.exists() and cause_of_failure(job):
            console.print(f"No result for {job.description}: see {job.log}")
    measured = [dataset for dataset in manifest.datasets if not dataset.problem]
    for sentence in notes.dataset_caveats(measured) + notes.failures(
        manifest, [method.name for method in manifest.methods]
    ):
        console.print(sentence)
    if len(results.scores):
        console.print("\nPrecision at k: percent, mean ± sample standard deviation")
        console.print(_precision_table(results))
    console.print(f"\nReport: {(report_folder(name) / 'index.html').absolute()}")


def _precision_table(results: Results) -> Table:
    manifest, summaries = results.manifest, aggregate(results.scores)
    metrics = [f"P@{k}" for k in manifest.experiment["ks"]]
    table = Table("Dataset", "Method", "Splits", box=box.SIMPLE_HEAD, show_edge=False)
    for metric in metrics:
        table.add_column(metric, justify="right", overflow="fold")
    for dataset in manifest.datasets:
        for method in manifest.methods:
            row = [summary for metric in metrics if (summary := summaries.get((dataset.name, method.name, metric)))]
            figures = [f"{100 * mean:.2f}" + ("" if std is None else f" ± {100 * std:.2f}") for mean, std, _ in row]
            if row:
                asked = len(dataset.split_fingerprints)
                splits = str(asked) if row[0].splits == asked else f"{row[0].splits} of {asked}"
                table.add_row(notes.dataset_title(dataset), method.title, splits, *figures)
        table.add_section()
    return table
