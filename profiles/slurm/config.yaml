# ./run --profile profiles/slurm --configfile studies/papers.yaml

# Your cluster. Whatever is left out takes the cluster's own default.
default-resources:
  # slurm_account: my-project
  # slurm_partition: cpu
  tmpdir: system_tmpdir
config:
  # gpu_partition: gpu
  # gpu_gres: gpu:a100:1 # --gres, in the place of --gpus=1
  # gpu_model: a100 # --gpus=a100:1
  # gpu_constraint: a100|h100 # --constraint
  longest_minutes: 1440 # a longer training goes on from its checkpoint, in a retry
  # No job asks for more than these, which one node must have.
  node_cores: 32
  node_memory_gb: 64
# On a cluster without accounting:
# slurm-no-account: true
# slurm-status-command: squeue

executor: slurm
jobs: 100
local-cores: 2
latency-wait: 60
keep-going: true
# A retry gets more memory and time, and loses no training. A job that you cancel gets none.
retries: 4
