"""From downloads to tables. `snakemake --cores 8 all` runs the experiment `paper`; see docs/configuration.md."""

import sys

from xbench import environment
from xbench.experiment.jobs import cell_job_path, dataset_folder
from xbench.workflow import Targets, cell_job

targets = Targets(config)
STEP = [sys.executable, "-P", "-m", "xbench.steps"]


include: "workflows/rules/reports.smk"
include: "workflows/rules/datasets.smk"
include: "workflows/rules/cells.smk"


onsuccess:
    targets.conclude(failed=False)


onerror:
    targets.conclude(failed=True)
