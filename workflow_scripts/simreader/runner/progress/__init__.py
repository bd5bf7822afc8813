"""Show how far a run has come, both while it runs and for `simreader status`.

`state.py` holds that state, and `view.py` draws it. `status.py` fills it in from the files alone.
`live.py` is told which jobs Snakemake starts and ends, and reads the rest from the same files.
"""
