"""Times simreader beside the usual ways of doing the same work: `python -m benchmarks`.

All text and weights here are generated.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# So that it runs from a bare checkout, where nothing is installed but torch and its like.
sys.path.insert(0, str(ROOT / "workflow_scripts"))
