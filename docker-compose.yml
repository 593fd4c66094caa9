# docker compose up                              serves on 127.0.0.1:8000
# docker compose exec polylogit polylogit key    prints the key
services:
  polylogit:
    build: .
    command: [polylogit, serve, --demo]
    ports:
      - "${POLYLOGIT_PUBLISH:-127.0.0.1:8000}:8000"
    environment:
      POLYLOGIT_API_KEY: ${POLYLOGIT_API_KEY:-}
      POLYLOGIT_PREDICT_KEY: ${POLYLOGIT_PREDICT_KEY:-}
      POLYLOGIT_DATABASE_URL: ${POLYLOGIT_DATABASE_URL:-}
      POLYLOGIT_KEEP_DAYS: ${POLYLOGIT_KEEP_DAYS:-}
      POLYLOGIT_RECORD: ${POLYLOGIT_RECORD:-}
      POLYLOGIT_WORKERS: ${POLYLOGIT_WORKERS:-1}
    volumes:
      - models:/models
    init: true
    restart: unless-stopped
    stop_grace_period: 70s # The service gives requests in flight 60 seconds.
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  models:
