"""What the Snakefile's rules call. It runs in Snakemake's own process, so it imports neither torch nor numba."""

import gc
from contextlib import suppress
from pathlib import Path
from typing import Any

from xbench import environment
from xbench.errors import XbenchError
from xbench.experiment.cell import why_declined
from xbench.experiment.config import find_experiment, load_experiment, shipped_experiments
from xbench.experiment.jobs import CellJob, DatasetRecord, cell_job_path
from xbench.experiment.limits import memory_limit_gb
from xbench.experiment.plan import Plan, PlannedDataset, make_plan


class Targets:
    """The experiments that Snakemake can be asked for. Each is planned when it is first needed."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.typed_in = _folder_of_the_command()
        environment.anchor_paths(self.typed_in)
        environment.share_checkout()
        if {"{", "}"} & set(str(environment.cells_folder())):
            raise SystemExit(
                f"xbench: XBENCH_CELLS is {environment.cells_folder()}, but Snakemake takes braces for wildcards"
            )
        self.overrides = dict(config)
        self.main_experiment = str(self.overrides.pop("experiment", "paper"))
        self.names = ["all", *shipped_experiments()]
        self.plans: dict[str, Plan] = {}
        self.seen_cells: set[Path] = set()

    def plan(self, target: str) -> Plan:
        if target not in self.plans:
            try:
                self.plans[target] = self._start(self.main_experiment if target == "all" else target)
            except XbenchError as error:
                raise SystemExit(f"xbench: {error}") from None  # Snakemake would bury any other error in a traceback
        return self.plans[target]

    def _start(self, name_or_path: str) -> Plan:
        file = find_experiment(name_or_path, self.typed_in)
        folder = Path.cwd() if file in shipped_experiments().values() else file.parent
        plan = make_plan(load_experiment(file, self.overrides), folder)
        plan.save(plan.path)
        for dataset in plan.datasets:
            dataset.job.save(dataset.folder / "job.json")
            if not _is_ready(dataset):
                dataset.record_path.unlink(missing_ok=True)
        return plan

    def records(self, target: str) -> list[str]:
        return [str(dataset.record_path) for dataset in self.plan(target).datasets]

    def cells(self, target: str, checkpoint: Any) -> list[str]:
        """The target's cells. Snakemake asks again until the checkpoint has read every dataset."""
        plan = self.plan(target)
        for dataset in plan.datasets:
            checkpoint.get(stamp=dataset.folder.name)
        jobs = [cell.job for dataset in plan.datasets for cell in plan.cells(dataset)]
        for job in jobs:
            if job.path not in self.seen_cells:  # once, or a cell that declines in this run could be removed in it
                self.seen_cells.add(job.path)
                _forget_if_limit_was_raised(job)
            if not job.path.exists():
                job.save(cell_job_path(job.key))
        return [str(job.path) for job in jobs]

    def conclude(self, failed: bool) -> None:
        """Print what came of the run. If a cell failed, Snakemake has skipped the report, so write it first."""
        from xbench.report.render import score_and_render
        from xbench.report.terminal import print_summary

        for plan in self.plans.values():
            if failed:
                score_and_render(plan)
            print_summary(plan)


def cell_job(key: str) -> CellJob | None:
    """None for a cell that an earlier run made, and so needs no job."""
    return CellJob.read(path) if (path := cell_job_path(key)).exists() else None


def _forget_if_limit_was_raised(job: CellJob) -> None:
    with suppress(XbenchError):  # scoring reports a damaged cell
        declined = why_declined(job.path) if job.path.exists() else None
        if declined and memory_limit_gb(job.limits.memory_gb) > declined.limit_gb:
            job.path.unlink()


def _is_ready(dataset: PlannedDataset) -> bool:
    """A dataset that could not be had is tried again on every run."""
    record: DatasetRecord = dataset.record()
    return record.arrays is not None and record.arrays.exists() and (dataset.folder / "splits.npz").exists()


def _folder_of_the_command() -> Path:
    """With --directory, Snakemake has moved already, and only the object that moved it knows from where."""
    movers = [each for each in gc.get_objects() if type(each).__name__ == "WorkdirHandler"]
    return next((Path(mover.olddir) for mover in movers if getattr(mover, "olddir", None)), Path.cwd())
