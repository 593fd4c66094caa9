# Two replicas on one volume, behind nginx. In this folder:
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

  replica2:
    <<: *replica
    ports: !reset []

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
