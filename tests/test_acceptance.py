"""Each black-box case in ../shared/acceptance, run on the installed commands."""

import sys
from importlib import import_module

import pytest

from tests.support import BIN, SHARED

FOLDER = SHARED.parent / "acceptance"
MODULES = ("inputs", "loop", "objective", "real_runs", "files", "moses_habits", "tables", "judging", "votes")
MODULES += ("true_loop", "certainty", "small_sets")


def cases():
    if not FOLDER.exists():
        return [pytest.param(None, marks=pytest.mark.skip("needs ../shared/acceptance"))]
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        patch.setattr(sys, "dont_write_bytecode", True)
        by_module = {module: import_module(module).CASES for module in MODULES}
    return [pytest.param(case, id=f"{module}-{name}") for module in MODULES for name, case in by_module[module].items()]


@pytest.mark.parametrize("case", cases())
def test_acceptance_case(case, tmp_path):
    case(sys.modules["harness"].Work(BIN, tmp_path))
