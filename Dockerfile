# Any Debian-like image with python3 3.11 or later can stand in for the base.
ARG CHAOSLINE_BASE_IMAGE=python:3.12-slim

FROM ${CHAOSLINE_BASE_IMAGE} AS dependencies
RUN python3 -m pip --help | grep -q -e '--python ' || { \
        apt-get update -qq && \
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-pip; }
COPY requirements.lock /tmp/
RUN python3 -m venv --without-pip /opt/action && \
    python3 -m pip --python /opt/action/bin/python install --quiet --disable-pip-version-check \
        --no-cache-dir --no-compile --no-deps --requirement /tmp/requirements.lock && \
    for site in /opt/action/lib/python3*/site-packages; do \
        echo /opt/action/src >"$site/chaosline.pth"; \
    done

FROM ${CHAOSLINE_BASE_IMAGE}
COPY --from=dependencies /opt/action /opt/action
COPY . /opt/action/src
# Each step starts in a new container, so compile now what it would compile every time.
RUN /opt/action/bin/python -I -c "import aiohttp.web, docker, gate.github.main, jinja2, yaml" && \
    /opt/action/bin/python -I -m compileall -q /opt/action/src/gate
# No shell, which can drop inputs with a hyphen. With -I, no file of the workspace is imported.
ENTRYPOINT ["/opt/action/bin/python", "-I", "-u", "-X", "utf8", "-m", "gate.github"]
