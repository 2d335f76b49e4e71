"""The words beside the numbers: what a dataset is, how it was split, and what is missing and why."""

from collections import defaultdict

from xbench.experiment.results import CellResult, DatasetResult, Manifest


def dataset_title(dataset: DatasetResult) -> str:
    unmarked = dataset.generated and "generated" not in dataset.title.lower()
    return f"{dataset.title} (generated)" if unmarked else dataset.title


def protocol(datasets: list[DatasetResult]) -> list[str]:
    """One sentence that says how each dataset was split, if any was."""
    titles = defaultdict(list)
    for dataset in datasets:
        if count := len(dataset.split_fingerprints):
            kind = "random" if not dataset.official else "official" if dataset.dataset else "given"
            titles[f"{count} {kind} split{'s' * (count > 1)}"].append(dataset_title(dataset))
    clauses = [f"{', '.join(names)}: {splits}" for splits, names in titles.items()]
    return ["; ".join(clauses) + "."] if clauses else []


def dataset_caveats(datasets: list[DatasetResult]) -> list[str]:
    caveats = []
    if missing := [dataset_title(dataset) for dataset in datasets if dataset.problem]:
        caveats.append(f"Not measured, because the data could not be had or read: {', '.join(missing)}.")
    if filtered := [dataset_title(dataset) for dataset in datasets if dataset.filter_fingerprint]:
        caveats.append(f"Scored with the pairs of a filter file struck from the rankings: {', '.join(filtered)}.")
    if unfiltered := [dataset_title(dataset) for dataset in datasets if dataset.filter_missing]:
        caveats.append(
            f"Scored without filter_labels_test.txt, so not comparable with published results: {', '.join(unfiltered)}."
        )
    return caveats


def failures(manifest: Manifest, methods: list[str]) -> list[str]:
    """One sentence for each of these methods on each dataset where it lacks a split."""
    sentences = []
    for dataset in manifest.datasets:
        for method in manifest.methods:
            cells = [cell for cell in manifest.cells if (cell.dataset, cell.method) == (dataset.name, method.name)]
            if method.name in methods and cells:
                for (outcome, _), causes in _gaps(cells).items():
                    share = f"{len(causes)} of {len(cells)} splits"
                    sentences.append(f"{method.title} {outcome} on {share} of {dataset.title}: {causes[0]}.")
    return sentences


def _gaps(cells: list[CellResult]) -> dict[tuple[str, str], list[str]]:
    gaps = defaultdict(list)
    for cell in cells:
        if cell.shortfall:
            gaps[cell.shortfall.outcome, cell.mark].append(str(cell.shortfall))
        elif cell.problem:
            gaps["has no result", cell.mark].append(
                f"{cell.problem:.300}" + (f" (log: {cell.log})" if cell.log else "")
            )
    return gaps


def other_split(datasets: list[DatasetResult]) -> str:
    note = "‡ Published for other numbers of rows, features or labels than Table 1 gives."
    if any(dataset.dataset == "eurlex" for dataset in datasets):
        note += " The paper splits EURLex 17413/1935, but its baselines' figures are from the Repository's 15539/3809."
    return note
