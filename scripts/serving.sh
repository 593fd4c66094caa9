# shellcheck shell=bash
# Checks of a running service, for the container and package tests. They set $url, and $key if there is one.

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

ask() {
    curl --silent --show-error --fail --noproxy '*' --max-time 120 \
        --header "Authorization: Bearer ${key:-}" "${url:?}$1" "${@:2}"
}

# expect TEXT PATH [CURL OPTIONS]
expect() {
    local reply
    reply=$(ask "${@:2}" | tr -d '\0') || fail "$2 was refused"
    [[ $reply == *"$1"* ]] || fail "$2 did not answer with $1"
}

await_service() {
    ask /health --retry 120 --retry-delay 1 --retry-connrefused >/dev/null 2>&1 || fail "the service did not start"
}

check_demo() {
    local page files
    expect '"model":"demo:1","decision":"accept"' /predict --json '{"model": "demo", "scores": [0.25, 0.5]}'
    expect ',reject,' '/predict?model=demo' --header 'Content-Type: text/csv' --header 'Accept: text/csv' \
        --data-binary $'test1,test2\n0.9,0.9\n'
    expect '<svg' /models/demo/plot
    expect 'Model report' /models/demo/report
    expect '"recorded":true' /predict --json '{"model": "demo", "id": "0042", "scores": [0.25, 0.5]}'
    expect SwaggerUIBundle /docs-static/swagger-ui-bundle.js
    page=$(ask /)
    files=$(grep -o 'static/[^"]*' <<<"$page") || fail "the page loads no files"
    for file in $files; do
        ask "/$file" >/dev/null || fail "the page lacks $file"
    done
}
