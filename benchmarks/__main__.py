"""`python -m benchmarks` prints the tables in `docs/reference/performance.md`."""

import argparse
import pkgutil
import platform
import sys
from pathlib import Path

import pandas as pd
import torch

from benchmarks.timing import Options
from simreader.core.errors import SimreaderError
from simreader.models.device import choose_device

# Each part is imported only when it runs, since a bare GPU node lacks what some of them need.
PARTS = {
    "laptop": "benchmarks.training:laptop",
    "paper": "benchmarks.training:paper",
    "memory": "benchmarks.training:memory",
    "scoring": "benchmarks.scoring:scoring",
    "adaptation": "benchmarks.scoring:adaptation",
    "pretrained": "benchmarks.scoring:pretrained",
    "sheet-length": "benchmarks.scoring:sheet_length",
    "corpus": "benchmarks.pipeline:corpus",
    "transfer": "benchmarks.pipeline:transfer",
    "regression": "benchmarks.pipeline:regression",
}
QUICK_PARTS = ["laptop", "scoring", "adaptation"]


def main() -> None:
    """Run the parts that the command line names, and print a table for each."""
    arguments = _parse_arguments()
    torch.set_num_threads(arguments.threads)
    options = Options(
        device=choose_device(arguments.device),
        quick=arguments.quick,
        usual_python=arguments.usual_python,
        compiled=arguments.compiled,
        peer=arguments.peer,
        times=arguments.times,
    )
    hardware = torch.cuda.get_device_name() if options.on_gpu else _processor_name()
    print(f"{hardware}, {arguments.threads} thread(s), torch {torch.__version__}. Generated data.")
    default_parts = QUICK_PARTS if options.quick else list(PARTS)
    for part in arguments.parts or default_parts:
        print(f"\n## {part}\n", flush=True)
        try:
            measure = pkgutil.resolve_name(PARTS[part])
            table = pd.DataFrame(list(measure(options)))
        except (ImportError, SimreaderError) as error:
            print(f"Not run: {error}")
            continue
        print(table.to_string(index=False, na_rep="", float_format="%.2f"), flush=True)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)} (default: all)")
    parser.add_argument("--quick", action="store_true", help="a cut that takes under a minute")
    parser.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument(
        "--usual-python",
        default=sys.executable,
        help="the Python that runs the usual code, which should have PyPI's torch (default: this)",
    )
    parser.add_argument(
        "--compiled", action="store_true", help="time the usual loop under torch.compile too"
    )
    parser.add_argument(
        "--peer", type=Path, help="a checkout of neural-complexity 1.1.0 to time too"
    )
    parser.add_argument("--times", type=Path, help="a reading-time experiment's effects.tsv to fit")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part called {', '.join(unknown)}")
    return arguments


def _processor_name() -> str:
    cpu_info = Path("/proc/cpuinfo")
    if cpu_info.exists():
        for line in cpu_info.read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(": ")[2]
    return platform.processor()


if __name__ == "__main__":
    main()
