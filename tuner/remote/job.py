"""`python -m tuner.remote.job run|stop RECORD ...` is run over SSH, and `work CALL` is the Ray Job that it starts."""

import json
import sys
from pathlib import Path
from typing import Any

from graphs.support import InputError, RunError
from model.registry import load_plugin
from tuner import api
from tuner.cli.running import explain
from tuner.reporting.terminal import show_json
from tuner.runtime.remote import head
from tuner.runtime.remote.copying import HEAD_WORKDIR


def _work(call: str) -> int:
    asked = json.loads(call)
    for plugin in asked["plugins"]:
        load_plugin(plugin)
    show_json(getattr(api, asked["function"])(**asked["arguments"], workdir=Path.home() / HEAD_WORKDIR, address="auto"))
    return 0


if __name__ == "__main__":
    action, *arguments = sys.argv[1:]
    act: Any = {"run": head.run, "stop": head.stop, "work": _work}[action]
    try:
        sys.exit(act(*arguments))
    except (InputError, RunError, OSError) as error:
        message, code = explain(error)
        show_json({"error": message})
        sys.exit(code)
    except KeyboardInterrupt:
        sys.exit(130)
