# The words of an image's build steps. Each `need_` installs its tool only when the image lacks it.
# shellcheck shell=sh
set -eu

TOOLS=/opt/chaosline-tools
AGENT_HOME=/home/agent
export DEBIAN_FRONTEND=noninteractive PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
export PIP_ROOT_USER_ACTION=ignore PIP_NO_INPUT=1 POETRY_NO_INTERACTION=1 CI=true
# Otherwise each trial would compile every package that it imports.
export UV_COMPILE_BYTECODE=1
export npm_config_fund=false npm_config_audit=false npm_config_update_notifier=false
# The workspace has no .git, from which these would take a version or into which they would write.
export SETUPTOOLS_SCM_PRETEND_VERSION=0.0.0 PDM_BUILD_SCM_VERSION=0.0.0 HUSKY=0

have() { command -v "$1" >/dev/null 2>&1; }

enter() { mkdir -p "$1" && cd "$1"; }

# system_install DEBIAN_NAMES ALPINE_NAMES FEDORA_NAMES
# shellcheck disable=SC2086
system_install() {
    if have apt-get; then
        apt-get update -qq
        apt-get install -y -qq --no-install-recommends $1
        apt-get clean
    elif have apk; then
        apk add --no-cache $2
    elif have dnf || have microdnf; then
        "$(command -v dnf || command -v microdnf)" install -y $3
    else
        echo "The base image lacks $1, and has no package manager to install it with." >&2
        return 1
    fi
}

need_python() {
    have python3 || system_install "python3 ca-certificates" python3 python3
    # Slim images ship no bytecode, and every trial would compile the standard library anew.
    python3 - <<'PYTHON'
import argparse, compileall, os, re
if not os.path.exists(argparse.__spec__.cached) or not os.path.exists(
    os.path.join(os.path.dirname(argparse.__file__), "wsgiref", "__pycache__")
):
    skipped = re.compile(r"/(tests?|lib2to3|idlelib|site-packages)/")
    compileall.compile_dir(os.path.dirname(argparse.__file__), rx=skipped, quiet=2)
PYTHON
}

# make_venv FOLDER [FLAG...]
make_venv() {
    folder=$1
    shift
    [ -f "$folder/pyvenv.cfg" ] || "$SYSTEM_PYTHON" -m venv --without-pip "$@" "$folder"
}

need_pip() {
    "$SYSTEM_PYTHON" -m pip --version >/dev/null 2>&1 ||
        "$SYSTEM_PYTHON" -m ensurepip >/dev/null 2>&1 ||
        system_install python3-pip py3-pip python3-pip
}

# need_python_tool PACKAGE PROGRAM...
need_python_tool() {
    have "$2" && return
    [ -n "$SYSTEM_PYTHON" ] || { need_python && SYSTEM_PYTHON=$(command -v python3); }
    need_pip
    make_venv "$TOOLS/$1" --system-site-packages
    "$TOOLS/$1/bin/python" -m pip install --quiet --ignore-installed "$1"
    folder=$TOOLS/$1/bin
    shift
    mkdir -p "$TOOLS/bin"
    for name in "$@"; do ln -sf "$folder/$name" "$TOOLS/bin/$name"; done
}

need_uv() { need_python_tool uv uv uvx; }

need_poetry() { need_python_tool poetry poetry; }

need_git() { have git || system_install git git git; }

need_curl() { have curl || system_install curl curl curl; }

need_node() {
    # The official build, copied from its own image, needs these from Node 25 on.
    if have node && ! node --version >/dev/null 2>&1; then
        system_install "libatomic1 libstdc++6" "libatomic libstdc++" "libatomic libstdc++"
    fi
    have node || system_install nodejs nodejs nodejs
}

need_npm() {
    need_node
    have npm || system_install npm npm npm
}

# need_node_tool NAME VERSION
need_node_tool() {
    need_node
    have "$1" && return
    need_npm
    npm install --global --prefix "$TOOLS" "$1@$2"
}

# fetch_npx PROGRAM NPM_OPTION...
fetch_npx() {
    [ ! -e "node_modules/.bin/$1" ] || return 0
    shift
    npm exec --yes --cache "$AGENT_HOME/.npm" "$@" -- true
}

# build_missing FILE...
build_missing() { ls "$@" >/dev/null 2>&1 || npm run build; }

# Runs an install, and once more with a compiler or git if that is what it lacked.
install_packages() {
    log=$(mktemp)
    "$@" >"$log" 2>&1 && rm "$log" && return
    if ! have gcc && grep -Eqi "gcc|g\+\+|gyp ERR|compiler|linker .cc" "$log"; then
        headers=
        [ "$SYSTEM_PYTHON" != /usr/bin/python3 ] || headers=python3-dev
        system_install "build-essential $headers" "build-base $headers" "gcc-c++ make python3-devel"
    elif ! have git && grep -Eqi "\bgit\b" "$log"; then
        need_git
    else
        cat "$log" >&2
        return 1
    fi
    rm "$log"
    install_packages "$@"
}

# clean_up [FILE...]
clean_up() {
    rm -rf /root/.cache /root/.npm /root/.npmrc "$AGENT_HOME/.npm/_logs" "$@"
}

SYSTEM_PYTHON=$(PATH=${PATH#*/.venv/bin:} && command -v python3 || true)
