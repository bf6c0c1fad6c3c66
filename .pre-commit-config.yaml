repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff, mypy and the direction of imports
        entry: make lint
        language: system
        types: [python]
        pass_filenames: false
