name: regulens
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - bokeh>=3.9.1,<3.10
  - cachetools>=6
  - holoviews>=1.23
  - linkify-it-py<3
  - numba>=0.62,<0.69
  - numpy>=2
  - pandas>=3
  - panel>=1.9,<1.10
  - pyarrow>=18
  - scipy>=1.14
  - tensorly>=0.8
  - pip
  - pip:
      - -e .
