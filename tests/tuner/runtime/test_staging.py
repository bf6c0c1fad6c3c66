from contextlib import closing
from threading import Event
from types import SimpleNamespace

from graphs.support.clock import check_time
from tuner.runtime.staging import BuiltStages


def test_a_stage_is_built_ahead_unless_it_depends_on_results():
    events = []

    def stage(name):
        return SimpleNamespace(shared=lambda: events.append(f"build {name}") or name)

    with closing(BuiltStages(iter([stage("a"), stage("b"), None, stage("c")]))) as stages:
        for _, name in stages:
            stages.build_ahead()
            stages._ahead.result()
            events.append(f"run {name}")
    assert events == ["build a", "build b", "run a", "run b", "build c", "run c"]


def test_closing_calls_off_what_is_being_built():
    started = Event()

    def endless():
        started.set()
        while True:
            check_time()

    with closing(BuiltStages(iter([SimpleNamespace(shared=endless)]))) as stages:
        stages.build_ahead()
        assert started.wait(300)
    assert stages._ahead.done()
