import gc
import sys

from dfc.support.collector import collecting_rarely


def test_the_callers_settings_and_frozen_objects_are_kept(monkeypatch):
    thresholds = gc.get_threshold()
    gc.freeze()
    try:
        with collecting_rarely():
            monkeypatch.setitem(sys.modules, "just_imported", sys)
        assert gc.get_freeze_count() > 0
        assert gc.get_threshold() == thresholds
    finally:
        gc.unfreeze()
