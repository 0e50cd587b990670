# From the repository's root: docker build -f deploy/Dockerfile -t scenewatch .

FROM python:3.11-slim-bookworm AS build
RUN python -m venv /opt/scenewatch
# The largest dependencies get a layer that a change to the source does not rebuild.
# For CPU-only wheels, pass PyTorch's index for them as TORCH_INDEX.
ARG TORCH_INDEX=""
RUN /opt/scenewatch/bin/pip install --no-cache-dir ${TORCH_INDEX:+--index-url "$TORCH_INDEX"} torch torchvision
COPY . /source
RUN /opt/scenewatch/bin/pip install --no-cache-dir /source

FROM python:3.11-slim-bookworm
# OpenCV needs the two libraries. tini passes on a stop signal, which process 1 would ignore while starting.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0 tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home scenewatch \
    && install --directory --owner scenewatch /data /cache
COPY --from=build /opt/scenewatch /opt/scenewatch
ENV PATH=/opt/scenewatch/bin:$PATH SCENEWATCH_CACHE=/cache
USER 10001
WORKDIR /data
VOLUME ["/data", "/cache"]
ENTRYPOINT ["tini", "--", "scenewatch"]
CMD ["--help"]
