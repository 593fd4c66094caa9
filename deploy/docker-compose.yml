# Two replicas on one volume and one database, behind nginx. In this folder:
# docker compose up                             serves on 127.0.0.1:8000
# docker compose exec replica1 polylogit key    prints the key, which the replicas share
name: polylogit-replicas

services:
  replica1: &replica
    extends:
      file: ../docker-compose.yml
      service: polylogit
    command: [polylogit, serve]
    ports: !reset []
    environment:
      POLYLOGIT_DATABASE_URL: ${POLYLOGIT_DATABASE_URL:-postgresql://polylogit@/polylogit?host=/var/run/postgresql}
    volumes:
      - socket:/var/run/postgresql
    depends_on:
      database: { condition: service_healthy }

  replica2:
    <<: *replica
    ports: !reset []

  # It has no network, and so needs no password: only the replicas see its socket.
  database:
    image: postgres:17-alpine
    network_mode: none
    environment:
      POSTGRES_USER: polylogit
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - record:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=polylogit]
      interval: 2s
      start_period: 60s
    restart: unless-stopped

  nginx:
    image: nginx:stable-alpine
    ports:
      - "${POLYLOGIT_PUBLISH:-127.0.0.1:8000}:8080"
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on:
      replica1: { condition: service_healthy }
      replica2: { condition: service_healthy }
    restart: unless-stopped
    stop_grace_period: 70s

volumes:
  models:
  record:
  socket:
