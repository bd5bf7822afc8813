# Snakemake lays this profile over any other, key by key, so it holds only what every run needs.

# These are all of Snakemake's reasons for a rerun but `input`, since a finished job stops listing
# what was deleted. `params` and `code` apply only to custom rules: receipts decide for the others.
rerun-triggers: [mtime, params, code, software-env]
# simreader takes locks that die with their process. So the same command carries on after a crash.
nolock: true
rerun-incomplete: true
# The default scheduler starts a solver whenever a job ends, which takes longer than many a job.
scheduler: greedy
