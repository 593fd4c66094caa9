# Any Debian-based image with Python 3.11 or later will do.
ARG BASE=python:3.11-slim

FROM ${BASE} AS build
ARG EXTRAS=onnx,postgres
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
RUN python3 -m venv /opt/polylogit \
    && /opt/polylogit/bin/pip install --no-cache-dir --constraint constraints.txt ".[${EXTRAS}]"

FROM ${BASE}
RUN useradd --uid 10001 --create-home polylogit \
    && install --directory --owner polylogit --group polylogit /models
COPY --from=build /opt/polylogit /opt/polylogit
COPY deploy/health.py /opt/polylogit/health.py
ENV PATH=/opt/polylogit/bin:$PATH \
    POLYLOGIT_HOST=0.0.0.0 \
    POLYLOGIT_MODELS_DIR=/models
USER 10001
WORKDIR /home/polylogit
VOLUME /models
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python3", "/opt/polylogit/health.py"]
CMD ["polylogit", "serve"]
