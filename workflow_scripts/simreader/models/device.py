"""Where a job's arithmetic runs."""

import ctypes
import os
import platform
import warnings
from pathlib import Path

import torch

from simreader.core import SimreaderError

_ADVICE_ON_BUILDS = (
    "SIMREADER_ENV=cuda suits cards from Turing on with driver 580 or later, and "
    "SIMREADER_ENV=cuda12 cards from Volta on with driver 525 or later. To do without a GPU, "
    "set the device to `cpu`."
)

# These are the numbers of two settings in glibc's `malloc.h`.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3


def choose_device(setting: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`, and set this process up for true float32 there."""
    if setting == "cpu":
        return _set_up_cpu()
    fault = gpu_fault()
    if fault is None:
        return _set_up_gpu()
    if setting == "cuda":
        raise SimreaderError(
            f"This job is to run on a GPU, and cannot: {fault}. {_ADVICE_ON_BUILDS}"
        )
    return _set_up_cpu()


def _set_up_cpu() -> torch.device:
    # A softmax's tail is full of numbers under 1e-38, on which many processors are very slow.
    torch.set_flush_denormal(True)
    _keep_freed_memory()
    return torch.device("cpu")


def _keep_freed_memory() -> None:
    """Have Linux's allocator keep what one step frees, since fresh pages slow the next step."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 32 * 2**20)  # only larger blocks are handed back at once
        mallopt(_M_TRIM_THRESHOLD, 256 * 2**20)  # and only free memory beyond this


def _set_up_gpu() -> torch.device:
    # Without this, cuDNN would run recurrent layers with 10-bit mantissas.
    torch.backends.cudnn.allow_tf32 = False
    # Without this, it would not repeat its sums exactly.
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    # cuDNN copies the weights of a layer that runs on its own, which costs little.
    warnings.filterwarnings("ignore", "RNN module weights are not part")
    return torch.device("cuda")


def gpu_fault() -> str | None:
    """Say why PyTorch cannot use a GPU here, or return None. Asking does not occupy the card."""
    if torch.version.cuda is None and torch.version.hip is None:
        return f"PyTorch {torch.__version__} was built without CUDA"
    try:
        with warnings.catch_warnings(action="ignore"):
            capability = torch.cuda.get_device_capability()
    except RuntimeError as error:  # such as a driver that is too old
        first_sentence = str(error).split(". ")[0].rstrip(".")
        return f"PyTorch with CUDA {torch.version.cuda} finds no GPU ({first_sentence})"
    if not torch.version.hip and capability < _oldest_supported_capability():
        return f"the {torch.cuda.get_device_name()} is too old for PyTorch {torch.__version__}"
    return None


def _oldest_supported_capability() -> tuple[int, int]:
    """Return the lowest compute capability that PyTorch was built for, such as (7, 5) for sm_75."""
    suffixes = [name.removeprefix("sm_") for name in torch.cuda.get_arch_list()]
    oldest = min((int(suffix) for suffix in suffixes if suffix.isdigit()), default=0)
    return divmod(oldest, 10)


def device_name(device: torch.device) -> str:
    """Return a card's product name, or `cpu`."""
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def has_bfloat16(device: torch.device) -> bool:
    """Say whether a device has bfloat16 in hardware. Elsewhere it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return processor_has("avx512_bf16")


def processor_has(instructions: str) -> bool:
    """Say whether Linux lists these instructions among the processor's."""
    cpu_info = Path("/proc/cpuinfo")
    return cpu_info.exists() and instructions in cpu_info.read_text()
