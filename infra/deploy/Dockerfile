# Build from the top of the repository: docker build -f infra/deploy/Dockerfile -t stilltrue .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY domain domain
COPY infra infra
COPY projections projections
COPY consumers consumers
COPY replay replay
COPY src src
RUN python -m venv /opt/stilltrue \
 && /opt/stilltrue/bin/pip install --no-cache-dir --constraint requirements.lock ".[postgres,server,openai,otel]" \
 && /opt/stilltrue/bin/stilltrue models fetch --to /opt/stilltrue/models

FROM python:3.11-slim-bookworm
COPY --from=build /opt/stilltrue /opt/stilltrue
# The home folder holds what must outlive a container: a SQLite ledger and the signing key.
RUN useradd --uid 10001 --create-home --home-dir /data stilltrue
ENV PATH=/opt/stilltrue/bin:$PATH PYTHONUNBUFFERED=1 STILLTRUE_MODELS__FOLDER=/opt/stilltrue/models
USER 10001
WORKDIR /data
VOLUME /data
ENTRYPOINT ["stilltrue"]
CMD ["consume"]
