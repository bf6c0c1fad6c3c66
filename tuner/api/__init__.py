"""One function for each command, of the same name. This is the only place where jobs are chained.

Its `options` are those of the command's class in `tuner.options`. It returns the command's JSON, and raises a
ValueError on bad input. Each is imported on first use, so that predicting loads nothing of the search.

An argument has its flag's name with underscores, and `--no-prune` and the like become `prune=False`. These differ:

    --set NAME=VALUE      params={NAME: VALUE}
    --sweep NAME=V1,V2    sweep={NAME: [V1, V2]}
    --model M             models=[...], where it can be repeated
    --unlabelled-value V  unlabelled_values=[...]
    --name N              names=[...], in `compare`

A dataset may be a DataFrame, and `class_names` a dict. A call looks for a `ray up` cluster only under `local=False`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
