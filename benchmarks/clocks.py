"""How time and memory are read. This file needs only torch, since `peer.py` uses it too."""

import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch


def seconds(run: Callable[[], object], calls: int = 1) -> float:
    """Return the mean time of some calls, including any work that they leave to a GPU."""
    start = _now()
    for _ in range(calls):
        run()
    return (_now() - start) / calls


def _now() -> float:
    """Read the processor's time if there is one thread, since other work then counts for less."""
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
        return time.perf_counter()
    if torch.get_num_threads() > 1:
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_mb() -> float:
    """Return the most memory in MB that this process has held, or on a GPU its tensors."""
    if torch.cuda.is_initialized():
        return torch.cuda.max_memory_allocated() / 1e6
    status = Path("/proc/self/status")
    if status.exists():  # unlike ru_maxrss, this is not inherited from the parent
        kilobytes = status.read_text().partition("VmHWM:")[2].split()[0]
        return int(kilobytes) / 1e3
    units_in_mb = 1e6 if sys.platform == "darwin" else 1e3
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / units_in_mb
