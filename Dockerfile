# Any Debian-like image with python3 3.11 or later can stand in for the base.
ARG CHAOSLINE_BASE_IMAGE=python:3.12-slim
FROM ${CHAOSLINE_BASE_IMAGE}

# A runner builds this at the start of every job, so it has few layers, and since pip fetches one
# package at a time, four of them share the list. Each has a folder of its own.
COPY requirements.lock /opt/action/
RUN set -e; cd /opt/action; \
    python3 -c "import pip" 2>/dev/null || { \
        apt-get update -qq && \
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-pip; }; \
    python3 -m venv --without-pip .; \
    grep -v '^#' requirements.lock | split --number=r/4 - part-; \
    ls part-* | xargs -P 4 -I @ python3 -m pip install --quiet --disable-pip-version-check \
        --no-cache-dir --no-compile --no-deps --requirement @ --target packages/@; \
    ls -d "$PWD"/packages/* | sed "\$a $PWD/src" >"$(echo lib/python3*/site-packages)/chaosline.pth"
COPY . /opt/action/src
# Each step starts in a new container, so compile now what it would compile every time.
RUN /opt/action/bin/python -I -c "import aiohttp.web, docker, gate.github.main, jinja2, yaml" && \
    /opt/action/bin/python -I -m compileall -q -j 0 /opt/action/src/gate
# No shell, which can drop inputs with a hyphen. With -I, no file of the workspace is imported.
ENTRYPOINT ["/opt/action/bin/python", "-I", "-u", "-X", "utf8", "-m", "gate.github"]
