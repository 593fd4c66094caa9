#!/usr/bin/env bash
# Installs the last commit as a wheel and straight from git, and serves the demo from outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
source "$checkout/scripts/serving.sh"
python=${PYTHON:-python3}
work=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$work"' EXIT
cd "$work"

# serves NAME REQUIREMENT
serves() {
    "$python" -m venv "$1"
    "$1/bin/pip" install --quiet --disable-pip-version-check "$2"
    port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    url=http://127.0.0.1:$port
    "$1/bin/polylogit" serve --demo --port "$port" --models-dir "$1/models" >/dev/null &
    await_service
    check_demo
    kill $!
    wait $! || true
    echo "Installed from $1, polylogit serves the demo and the page."
}

git clone --quiet "$checkout" source
"$python" -m pip wheel --quiet --disable-pip-version-check --no-deps --wheel-dir dist ./source
rm -rf source
serves wheel dist/*.whl
serves git "git+file://$checkout"
