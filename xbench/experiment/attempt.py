"""One attempt at a cell. Whatever the method does, it leaves a ranking, a shortfall, or a log that ends in a cause."""

import faulthandler
import os
import sys
import tempfile
import traceback
from contextlib import nullcontext, suppress
from functools import partial
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import BinaryIO

from xbench.errors import XbenchError, describe
from xbench.experiment.gpus import least_busy_gpu
from xbench.experiment.jobs import WORK, CellJob
from xbench.experiment.limits import Shortfall
from xbench.experiment.locks import lock
from xbench.experiment.states import FAILED, is_settled
from xbench.experiment.supervisor import Supervisor

LONGEST_CAUSE = 1000


def attempt(job: CellJob) -> bool:
    """Return whether the cell has a result. The lock on its log keeps two runs from making it at once."""
    log = lock(job.log, wait=True)
    assert log
    with log:
        if is_settled(job):
            return True
        job.path.unlink(missing_ok=True)  # a shortfall under a lower limit
        log.truncate(0)
        if cause := _supervise(job, log):
            try:
                log.write(f"\n{FAILED}{cause}\n".encode(errors="replace"))
            except OSError:
                raise XbenchError(f"{job.description}: {cause}") from None
        return not cause


def _supervise(job: CellJob, log: BinaryIO) -> str | None:
    """Return the cause of a failure."""
    supervisor, (causes, sender) = Supervisor(job.limits), Pipe(duplex=False)
    with (
        least_busy_gpu() if job.can_use_gpu else nullcontext(),
        tempfile.TemporaryDirectory(prefix="xbench-") as scratch,
    ):
        ending = supervisor.run(partial(_work, job, supervisor, log, scratch, sender))
    if job.path.exists():
        return None
    if ending.shortfall:
        from xbench.experiment.cell import Cell

        Cell.without_ranking(job.key, ending.shortfall).save(job.path)
        log.write(f"\n{ending.shortfall}\n".encode())
        return None
    return causes.recv() if causes.poll() else str(ending)


def _work(job: CellJob, supervisor: Supervisor, log: BinaryIO, scratch: str, sender: Connection) -> int:
    # Opened afresh, so that a process that the method leaves behind cannot keep the lock.
    with job.log.open("ab") as output:
        for stream in (1, 2):
            os.dup2(output.fileno(), stream)
    log.close()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    faulthandler.enable()
    os.environ["TMPDIR"] = tempfile.tempdir = scratch
    if not job.source.is_built_in:
        # numba and Python both trust a cache that an edit has outdated.
        os.environ.setdefault("XBENCH_KERNELS", os.environ.get("NUMBA_CACHE_DIR", ""))
        os.environ["NUMBA_CACHE_DIR"] = str((WORK / "kernels" / job.source_hash).absolute())
        sys.dont_write_bytecode = True
    try:
        _make_cell(job.anchored(), supervisor)
    except BaseException as error:  # sys.exit in a method too
        with suppress(OSError):
            if not isinstance(error, XbenchError) or error.__cause__:
                traceback.print_exc()
        sender.send(" ".join(describe(error).split())[:LONGEST_CAUSE])
        return 1
    return 0


def _make_cell(job: CellJob, supervisor: Supervisor) -> None:
    from xbench.experiment.cell import Cell
    from xbench.experiment.runner import run_cell

    try:
        cell = run_cell(job, lambda: supervisor.peak_memory_mb)
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "can't allocate memory" not in str(error):  # torch's words
            raise
        traceback.print_exc()
        cell = Cell.without_ranking(job.key, Shortfall.of_memory(job.limits))
    cell.save(job.path)
