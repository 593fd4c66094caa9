#!/usr/bin/env bash
# Builds the Dockerfile and runs its image, with no Docker engine and no image registry.
# Needs root, buildah, debootstrap, ip, jq and curl. Uses hadolint and docker-compose if they are on the PATH.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/serving.sh
export BUILDAH_ISOLATION=chroot BUILDAH_FORMAT=docker
work=${2:-$(mktemp -d)}
buildah=(buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run")

lint() {
    if command -v hadolint >/dev/null; then hadolint Dockerfile; else echo "Skipped: hadolint."; fi
    if command -v docker-compose >/dev/null; then
        docker-compose config --quiet
        docker-compose --file deploy/docker-compose.yml config --quiet
    else
        echo "Skipped: docker-compose config."
    fi
}

# Debian with its Python stands in for the official image. DEBIAN_ROOT names one that was made earlier.
build() {
    local root=${DEBIAN_ROOT:-$work/debian} base
    [[ -d $root ]] || debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates \
        bookworm "$root" >/dev/null
    base=$("${buildah[@]}" from scratch)
    "${buildah[@]}" add --quiet "$base" "$root" /
    "${buildah[@]}" config --env PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$base"
    if [[ -n ${PIP_CERT:-} ]]; then
        "${buildah[@]}" add --quiet "$base" "$PIP_CERT" /pip.pem
        "${buildah[@]}" config --env PIP_CERT=/pip.pem "$base"
    fi
    "${buildah[@]}" commit --quiet --rm "$base" debian-python >/dev/null
    "${buildah[@]}" build --quiet --pull=never --build-arg BASE=debian-python --tag polylogit . >/dev/null
}

inside() {
    "${buildah[@]}" run --volume "$work/volume:/models" "$container" -- "$@"
}

# The words of a command in the image's configuration.
configured() {
    "${buildah[@]}" inspect --type image polylogit | jq --raw-output ".Docker.config.$1[]"
}

# A new container on the same volume, as after an upgrade.
start() {
    container=$("${buildah[@]}" from --pull=never polylogit)
    # Left declared, the volume would be one of buildah's own, which hides ours.
    "${buildah[@]}" config --volume /models- "$container"
    # Docker fills a new volume from the image, owner and all.
    [[ -d $work/volume ]] || cp --archive "$("${buildah[@]}" mount "$container")/models" "$work/volume"
    inside "${health[@]}" 2>/dev/null && fail "the health check passed with no service"
    inside sh -c 'echo $$ >/models/.pid; exec "$@"' - "${serve[@]}" --demo >>"$work/log" 2>&1 &
    await_service
    inside "${health[@]}" || fail "the health check failed"
}

stop() {
    kill "$(<"$work/volume/.pid")"
    rm "$work/volume/.pid"
    wait
}

# In a network of its own, since the image listens on every address.
run() {
    ip link set lo up
    trap '[[ ! -f $work/volume/.pid ]] || { stop; cat "$work/log"; }' EXIT
    url=http://127.0.0.1:8000
    mapfile -t serve < <(configured Cmd)
    mapfile -t health < <(configured 'Healthcheck.Test[1:]')

    start
    [[ $(inside id -u) != 0 ]] || fail "the service runs as root"
    ask /models 2>/dev/null && fail "the service answered without a key"
    key=$(inside polylogit key)
    check_demo
    expect probability '/models/demo/export?format=onnx'
    expect '"id":"wafers:1"' /train --form name=wafers --form file=@data/wafers.stdf.gz
    expect '"id":"kept:1"' /train --json '{"name": "kept", "degree": 1, "lambda": 0,
        "scores": [[0], [0], [0], [0], [1], [1], [1], [1]], "labels": [0, 0, 0, 1, 0, 1, 1, 1]}'
    stop

    start
    expect '"model":"kept:1","decision":"accept"' /predict --json '{"model": "kept", "scores": [1]}'
    stop
    grep --quiet --fixed-strings -- "$key" "$work/log" && fail "the key is in the log"
    echo "The image builds, serves as a user, and keeps its models and key on the volume."
}

if [[ ${1:-} == run ]]; then
    run
else
    trap 'rm -rf "$work"' EXIT
    lint
    build
    unshare --net bash scripts/container-test.sh run "$work"
fi
