# Shared by the scripts here. What they make lives outside the checkout, and a later run reuses it.
# shellcheck shell=bash
set -euo pipefail

CI_HOME=${CHAOSLINE_CI_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/chaosline-ci}
mkdir -p "$CI_HOME"
export PATH="$CI_HOME/tools/bin:$CI_HOME/uv/bin:$PATH"

have() { command -v "$1" >/dev/null; }

say() { echo "[$(date +%T)] $*" >&2; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo -E "$@"; fi
}

# Installs Debian packages, one caller at a time.
apt_install() {
    (
        flock 9
        export DEBIAN_FRONTEND=noninteractive
        as_root apt-get update -qq || say "Some package lists could not be updated."
        as_root apt-get install -y -qq -o Dpkg::Use-Pty=0 \
            -o Dpkg::Options::=--force-unsafe-io "$@" >/dev/null
    ) 9>"$CI_HOME/apt.lock" >&2
}
