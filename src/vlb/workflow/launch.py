"""Starts a job under any Python that has our dependencies, such as a conda environment's.

It is run by path. Putting the package's parent on PYTHONPATH instead would, for an installed
package, also expose every other package beside it.
"""

import gc
import importlib
import importlib.util
import sys
from pathlib import Path

if __name__ == "__main__":
    spec = importlib.util.spec_from_file_location("vlb", Path(__file__).parents[1] / "__init__.py")
    assert spec
    assert spec.loader
    sys.modules["vlb"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["vlb"])
    status = importlib.import_module("vlb.workflow.dispatch").main(sys.argv[1:])
    # Spares the interpreter its last search for garbage, which is slow once torch is loaded.
    gc.freeze()
    sys.exit(status)
