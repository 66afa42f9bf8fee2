name: regulens
channels:
  - conda-forge
dependencies:
  - python=3.13
  - pip
  # pip installs the libraries, since conda-forge lags behind the versions that regulens needs.
  - pip:
      - -e .
