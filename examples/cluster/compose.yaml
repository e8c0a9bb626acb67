# A crawl on four workers. This file has not been run.
#
#   ROOT_URL=https://example.com docker compose run --build coordinator
#
# No port is published: Dask runs any code that is sent to it.
x-webcrawler: &webcrawler
  build:
    context: ../..
    dockerfile: examples/cluster/Dockerfile
  init: true

services:
  scheduler:
    <<: *webcrawler
    command: dask scheduler --no-dashboard --dashboard-address 127.0.0.1:0

  worker:
    <<: *webcrawler
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    depends_on: [scheduler]
    restart: on-failure
    deploy:
      replicas: 4

  coordinator:
    <<: *webcrawler
    command: webcrawler crawl site -s CLUSTER=tcp://scheduler:8786 -s CLUSTER_TIMEOUT=60
    environment: [ROOT_URL]
    depends_on: [scheduler, worker]
    volumes: ["./crawls:/data/crawls"]
