# The libraries that jobs use under --sdm conda, at the versions in requirements.txt.
# stereogaze itself comes from the installation that runs Snakemake.
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      - av==19.2.0
      - charset-normalizer==3.5.3
      - fonttools==4.69.1
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - numpy==2.5.5
      - opencv-contrib-python-headless==5.1.0.95
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pillow==13.1.0
      - pillow-heif==1.10.0
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyyaml==6.0.5
      - scikit-image==0.27.0rc1
      - scipy==1.18.1
      - tqdm==4.70.2
