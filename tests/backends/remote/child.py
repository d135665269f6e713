"""One paid run in a process of its own, for tests to kill or to race. It prints the values."""

import json
import os
import sys

import pytest

from qarp.backends.config.profiles import get_backend
from tests.backends.remote.samples import CIRCUIT, angles

if __name__ == "__main__":
    if sys.argv[1] == "ibm":
        from tests.backends.remote.ibm_stand_in import point_client_at

        point_client_at(os.environ["QISKIT_IBM_URL"], pytest.MonkeyPatch())
    print(json.dumps(get_backend("paid").run(CIRCUIT, angles()).values.tolist()))
