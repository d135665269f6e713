"""One paid run in a process of its own, for tests to kill or to race. It prints the values.

Arguments after the provider's kind are run as a `qarp` command instead.
"""

import json
import os
import signal
import sys

import pytest

from qarp.backends.config.profiles import get_backend
from qarp.cli import main
from tests.backends.remote.samples import CIRCUIT, angles

if __name__ == "__main__":
    if sys.argv[1] == "ibm":
        from tests.backends.remote.ibm_stand_in import point_client_at

        point_client_at(os.environ["QISKIT_IBM_URL"], pytest.MonkeyPatch())
    if sys.argv[2:]:
        # A test run in the background starts with Ctrl-C ignored.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        del sys.argv[1]
        main()
    print(json.dumps(get_backend("paid").run(CIRCUIT, angles()).values.tolist()))
