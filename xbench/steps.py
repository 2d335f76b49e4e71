"""The commands that the workflow's rules run: `python -m xbench.steps STEP FILE`.

Each imports its own modules, since a cell should load nothing that its method does not need.
"""

import faulthandler
import logging
import sys
import traceback
from pathlib import Path

from xbench.errors import XbenchError


def prepare(job_file: Path) -> None:
    from xbench.experiment import preparation

    preparation.prepare(job_file.parent)


def train(job_file: Path) -> None:
    from xbench.experiment.jobs import CellJob
    from xbench.experiment.runner import run_cell

    job = CellJob.read(job_file)
    run_cell(job).save(job.path)


def report(plan_file: Path) -> None:
    from xbench.experiment.plan import Plan
    from xbench.report.render import score_and_render

    if not score_and_render(Plan.read(plan_file)).manifest.complete:
        raise XbenchError("the report was written, but some of its results are missing")


def main(step: str, file: str) -> int:
    faulthandler.enable()
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        {"prepare": prepare, "train": train, "report": report}[step](Path(file))
    except Exception as error:
        if not isinstance(error, XbenchError):
            traceback.print_exc()
        kind = "" if isinstance(error, XbenchError) else f"{type(error).__name__}: "
        print(f"failed: {kind}{error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
