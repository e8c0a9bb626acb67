# One image for the coordinator, the scheduler and the workers. It has not been built or run.
# From the project's folder: docker build -t webcrawler -f examples/cluster/Dockerfile .
FROM python:3.11-slim-bookworm
RUN apt-get update && apt-get install -y --no-install-recommends chromium && rm -rf /var/lib/apt/lists/*
COPY pyproject.toml README.md requirements.txt /src/
COPY webcrawler /src/webcrawler
RUN pip install --no-cache-dir -c /src/requirements.txt "/src[cluster]"
# As root, Chromium runs without its own sandbox, so the container is all that confines a page.
WORKDIR /data
