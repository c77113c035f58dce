name: python
summary: Python with uv, Poetry or pip
detect:
  - lockfile: uv.lock
  - lockfile: poetry.lock
  - lockfile: pylock.toml
  - file: pyproject.toml
  - file: setup.py
  - file: requirements.txt
  - file: requirements[-_]*.txt
  - file: /requirements/*.txt
  - file: /pytest.ini
  - file: /tox.ini
  - file: /conftest.py
image:
  builtin: python
