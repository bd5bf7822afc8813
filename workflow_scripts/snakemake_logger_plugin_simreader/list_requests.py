"""Print what each job of a run would ask a cluster for, as a line of JSON, and run nothing.

`simreader check --profile` starts this with Snakemake's arguments.
"""

import json
import sys

from snakemake_logger_plugin_simreader import internals

if __name__ == "__main__":
    try:
        requests = internals.CommandLine().requests_of_jobs()
    except Exception as error:
        internals.print_error(error)
        sys.exit(1)
    if requests is None:
        sys.exit(1)
    print(json.dumps(requests))
