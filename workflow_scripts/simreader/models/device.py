"""Where a job's arithmetic runs."""

import torch

from simreader.core import SimreaderError


def choose_device(setting: str) -> torch.device:
    """Resolve `auto`, `cpu` or `cuda`, and set this process up for true float32 there."""
    if setting == "cuda" and not torch.cuda.is_available():
        raise SimreaderError(
            "The device is set to `cuda`, but PyTorch finds no GPU. Set it to `auto`, or on a "
            "machine with an NVIDIA card build the CUDA environment with SIMREADER_ENV=cuda."
        )
    if setting != "cpu" and torch.cuda.is_available():
        # cuDNN would otherwise run recurrent layers with 10-bit mantissas.
        torch.backends.cudnn.allow_tf32 = False
        return torch.device("cuda")
    # A softmax's tail is full of numbers under 1e-38, on which many processors are very slow.
    torch.set_flush_denormal(True)
    return torch.device("cpu")
