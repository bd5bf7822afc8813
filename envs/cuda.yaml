# The environment for NVIDIA cards from Turing on, with driver 580 or later. It has CUDA 13.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - r-base=4.5
  - r-lme4=2.0
  - r-lmertest=3.2
  - r-emmeans=2.0
  - r-mgcv=1.9
  - rpy2=3.6
  - numpy=2.5
  - pandas=3.0
  - matplotlib-base=3.11
  - font-ttf-noto-cjk=2.004 # for labels in Chinese, Japanese and Korean
  # With MKL, rpy2 warns and falls back to its slow mode.
  - libblas=*=*openblas
  # Snakemake's own bound. Without it pip replaces conda's copy.
  - packaging<26
  - pip
  - pip:
      # PyTorch's own wheel brings its CUDA libraries.
      - torch==2.13.0
      - -r requirements.txt
