# Snakemake lays this profile over any other, key by key, so it holds only what every run needs.

# Hashes in file names decide what reruns, not Snakemake's own records.
rerun-triggers: [mtime]
# Every file is written whole, and simreader takes locks that die with their process. So the same
# command carries on after a crash.
nolock: true
ignore-incomplete: true
