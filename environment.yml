name: regulens
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - bokeh>=3.10,<3.11
  - cachetools>=6
  - holoviews>=1.23.2,<1.24
  - linkify-it-py>=2,<3
  - numba>=0.68,<0.69
  - numpy>=2.1
  - pandas>=3
  - panel>=1.12,<1.13
  - pooch>=1.9
  - pyarrow>=18
  - scipy>=1.14.1
  - tensorly>=0.10
  - pip
  - pip:
      - -e .
