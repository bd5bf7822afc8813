import argparse
import importlib
import platform
from pathlib import Path

import pandas as pd
import torch

from benchmarks.timing import Options
from simreader.core.errors import SimreaderError
from simreader.models.device import choose_device

PARTS = {
    "training": "training:speed",
    "memory": "training:memory",
    "scoring": "scoring:scoring",
    "adaptation": "scoring:adaptation",
    "corpus": "pipeline:corpus",
    "transfer": "pipeline:transfer",
    "regression": "pipeline:regression",
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="a cut that takes under a minute")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--peer", type=Path, help="a checkout of neural-complexity 1.1.0 to time too"
    )
    parser.add_argument("--times", type=Path, help="a reading-time experiment's effects.tsv to fit")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(unknown)}")
    torch.set_num_threads(given.threads)
    options = Options(choose_device(given.device), given.quick, given.peer, given.times)
    hardware = torch.cuda.get_device_name() if options.on_gpu else _processor()
    print(f"{hardware}, {given.threads} thread(s), torch {torch.__version__}. Generated data.")
    for part in given.parts or (["training", "scoring", "adaptation"] if given.quick else PARTS):
        print(f"\n## {part}\n", flush=True)
        module, function = PARTS[part].split(":")
        try:
            rows = list(getattr(importlib.import_module(f"benchmarks.{module}"), function)(options))
        except (ImportError, SimreaderError) as error:
            print(f"Not run: {error}")
            continue
        print(pd.DataFrame(rows).to_string(index=False, na_rep="", float_format="%.2f"), flush=True)


def _processor() -> str:
    details = Path("/proc/cpuinfo")
    lines = details.read_text().splitlines() if details.exists() else []
    names = (line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return next(names, platform.processor())


if __name__ == "__main__":
    main()
