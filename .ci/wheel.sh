#!/usr/bin/env bash
# Installs the built wheel in a new environment under the folder given, and runs the main job from there.
set -euo pipefail
checkout=$PWD
.venv/bin/python -m build --wheel --outdir "$1/dist" > /dev/null
cd "$1"
python3 -m venv venv
venv/bin/pip install --quiet --constraint "$checkout/constraints.txt" dist/*.whl
export PATH="$PWD/venv/bin:$PATH"
export XDG_CONFIG_HOME="$PWD/config"
unset HONAM_DATABASE_URL

python -c "from honam_training.simulated import simulated_credit as rows; rows(2000).to_csv('credit.csv', index=False)"
honam train credit.csv --target outcome --name credit
honam predict credit credit.csv --explain --output scored.csv

port=$(python -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
honam serve --port "$port" &
server=$!
trap 'kill $server; wait $server || true' EXIT
curl --silent --fail --retry 120 --retry-delay 1 --retry-all-errors "http://127.0.0.1:$port/health/ready" > /dev/null
for file in "" console/app.js console/vendor/preact.js console/plotly.min.js models/credit/card; do
    curl --silent --show-error --fail -H "Authorization: Bearer $(honam keys show)" "http://127.0.0.1:$port/$file" > /dev/null
done
python - "$port" <<'PYTHON'
import sys
import numpy, pandas
from honam import Client

served = Client(f"http://127.0.0.1:{sys.argv[1]}").explain("credit", pandas.read_csv("credit.csv")).to_frame()
numpy.testing.assert_allclose(served["score"], pandas.read_csv("scored.csv")["score"], atol=1e-9)
print("The wheel trains, serves and predicts.")
PYTHON

pip install --quiet --no-deps --force-reinstall "git+file://$checkout"
honam train credit.csv --target outcome --name from-git --order 1
honam predict from-git credit.csv --output scored.csv
echo "The git URL installs, trains and predicts."
