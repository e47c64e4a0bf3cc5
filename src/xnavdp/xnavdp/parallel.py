"""Independent jobs on every core, with a progress bar."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from tqdm import tqdm

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_cores(
    work: Callable[[Job], Result], jobs: Sequence[Job], unit: str, at_once: int | None = None
) -> Iterator[Result]:
    """Results come in the order of `jobs`. By default each core runs one at a time."""
    workers = max(min(at_once or len(os.sched_getaffinity(0)), len(jobs)), 1)
    # Forking a process that has used torch's thread pool can hang the child.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        yield from tqdm(pool.map(work, jobs), total=len(jobs), unit=unit, mininterval=1)
    finally:
        pool.shutdown(cancel_futures=True)
