#!/usr/bin/env bash
# Runs tests with every dependency but torch at its lower bound. Any arguments replace the tests below.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Between them, these use every dependency.
tests=(
    tests/releases
    tests/schema
    tests/io
    tests/training/reading
    tests/training/test_batch.py
    tests/model/test_plots.py
    tests/reports/test_card.py
    tests/storage/test_database.py
    tests/service/test_routes.py
    tests/service/test_protocols.py
    tests/service/test_protocol_values.py
    tests/service/test_operations.py
    tests/service/test_sign_on.py
    tests/cli/test_commands.py
)
[ $# = 0 ] || tests=("$@")

.venv/bin/python .ci/floors.py > "$scratch/floors.txt"
.venv/bin/python -m venv "$scratch/venv"
python=$scratch/venv/bin/python
"$python" -m pip install --quiet --no-compile --only-binary :all: --requirement "$scratch/floors.txt"
"$python" -m pip install --quiet --no-deps --editable .

# torch and the test tools come from .venv, which goes last on the path.
site_packages='import sysconfig; print(sysconfig.get_path("purelib"))'
.venv/bin/python -c "$site_packages" > "$("$python" -c "$site_packages")/tools.pth"

# Old releases warn about their own newer dependencies, so here a warning fails no test.
export NUMBA_CACHE_DIR=$scratch/kernels
"$python" -m pytest --numprocesses 2 --dist worksteal -m 'not long and not ray' -W default --disable-warnings "${tests[@]}"
