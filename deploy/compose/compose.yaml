# mergebot and its PostgreSQL on one machine. docs/deploying.md says how to fill secrets/ and .env.
name: mergebot

services:
  mergebot:
    build:
      context: ../..
      dockerfile: deploy/container/Dockerfile
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      MERGEBOT_OWNERS: ${MERGEBOT_OWNERS:?name the owners to serve in .env}
      MERGEBOT_APP_ID: ${MERGEBOT_APP_ID:?give the client ID of the App in .env}
      MERGEBOT_FORGE_URL: ${MERGEBOT_FORGE_URL:-https://github.com}
      MERGEBOT_APP_KEY_FILE: /run/secrets/app-key
      MERGEBOT_WEBHOOK_SECRET_FILE: /run/secrets/webhook-secret
      MERGEBOT_STORE_FILE: /run/secrets/store-url
      MERGEBOT_STATUS_LISTEN: 0.0.0.0:8081
    secrets: [app-key, webhook-secret, store-url]
    # Loopback only: the proxy for TLS runs on the host, and the status page has no sign-in.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:8081:8081
    networks: [default, database]
    volumes:
      - mirrors:/var/cache/mergebot
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    init: true
    stop_grace_period: 30s # running jobs get 20 seconds

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: mergebot
      POSTGRES_DB: mergebot
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres-password
    secrets: [postgres-password]
    networks: [database]
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, on which the temporary server of the first start does not listen.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mergebot]
      interval: 5s
      retries: 12

networks:
  database:
    internal: true

volumes:
  database:
  mirrors:

secrets:
  app-key:
    file: secrets/app-key
  webhook-secret:
    file: secrets/webhook-secret
  store-url:
    file: secrets/store-url
  postgres-password:
    file: secrets/postgres-password
