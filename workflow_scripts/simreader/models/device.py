"""Where a job's arithmetic runs."""

import os
import warnings
from pathlib import Path

import torch

from simreader.core import SimreaderError

_BUILDS = (
    "SIMREADER_ENV=cuda suits cards from Turing on with driver 580 or later, and "
    "SIMREADER_ENV=cuda12 cards from Volta on with driver 525 or later. To do without a GPU, "
    "set the device to `cpu`."
)


def choose_device(setting: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`, and set this process up for true float32 there."""
    fault = "not asked for" if setting == "cpu" else gpu_fault()
    if fault and setting == "cuda":
        raise SimreaderError(f"This job is to run on a GPU, and cannot: {fault}. {_BUILDS}")
    if not fault:
        # cuDNN would otherwise run recurrent layers with 10-bit mantissas,
        torch.backends.cudnn.allow_tf32 = False
        # and would not repeat its sums exactly.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        # It copies the weights of a layer that runs on its own, which costs little.
        warnings.filterwarnings("ignore", "RNN module weights are not part")
        return torch.device("cuda")
    # A softmax's tail is full of numbers under 1e-38, on which many processors are very slow.
    torch.set_flush_denormal(True)
    return torch.device("cpu")


def gpu_fault() -> str | None:
    """Why PyTorch cannot use a GPU here. Asking does not occupy the card."""
    if torch.version.cuda is None and torch.version.hip is None:
        return f"PyTorch {torch.__version__} was built without CUDA"
    try:
        with warnings.catch_warnings(action="ignore"):
            card = torch.cuda.get_device_capability()
    except RuntimeError as error:  # such as a driver that is too old
        said = str(error).split(". ")[0].rstrip(".")
        return f"PyTorch with CUDA {torch.version.cuda} finds no GPU ({said})"
    built = [int(name[3:]) for name in torch.cuda.get_arch_list() if name[3:].isdigit()]
    if built and not torch.version.hip and card < divmod(min(built), 10):
        return f"the {torch.cuda.get_device_name()} is too old for PyTorch {torch.__version__}"
    return None


def device_name(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu"


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    details = Path("/proc/cpuinfo")
    return details.exists() and "avx512_bf16" in details.read_text()
