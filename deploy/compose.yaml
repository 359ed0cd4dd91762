# The gateway on PostgreSQL and Redis, behind TLS. docs/deployment.md has the steps.
name: cvh

x-gateway: &gateway
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  networks: [default, storage]
  secrets: [secret_key, encryption_keys, database_url, metrics_token]
  env_file: [.env]
  environment: &environment
    GATEWAY_DATA_DIR: /tmp/data
    GATEWAY_PROXY_COUNT: ${GATEWAY_PROXY_COUNT:-1}
    GATEWAY_REDIS_URL: redis://redis:6379/0
    GATEWAY_DATABASE_URL_FILE: /run/secrets/database_url
    GATEWAY_SECRET_KEY_FILE: /run/secrets/secret_key
    GATEWAY_ENCRYPTION_KEYS_FILE: /run/secrets/encryption_keys
    GATEWAY_METRICS_TOKEN_FILE: /run/secrets/metrics_token
  depends_on:
    postgres: {condition: service_healthy}

x-lasting: &lasting
  restart: unless-stopped
  logging: {driver: local} # Unlike Docker's default, this one rotates.

x-serving: &serving
  <<: [*gateway, *lasting]
  stop_grace_period: 160s # Provider calls and streams that are under way get to finish.
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-checked: &checked
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

services:
  proxy:
    <<: *lasting
    image: caddy:2-alpine
    command: [caddy, run, --config, /etc/caddy/Caddyfile, --adapter, caddyfile]
    ports: ["80:80", "443:443"]
    environment:
      GATEWAY_PUBLIC_URL: ${GATEWAY_PUBLIC_URL:?put it in deploy/.env, such as https://cvh.example.com}
      CVH_WEB: web:8780
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on:
      web: {condition: service_healthy}
    healthcheck:
      <<: *checked
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:2019/config/"]

  web:
    <<: *serving
    command: [serve, --host, 0.0.0.0, --port, "8780", --processes, "${CVH_WEB_PROCESSES:-2}", --no-migrate]
    environment:
      <<: *environment
      GATEWAY_DATA_DIR: /data # Keeps the first admin's password.
    volumes: ["web:/data"]
    healthcheck:
      <<: *checked
      test: [CMD, curl, -fsS, --noproxy, "*", "http://127.0.0.1:8780/healthz"]

  worker:
    <<: *serving
    command: [worker]
    deploy:
      replicas: ${CVH_WORKERS:-2}
    healthcheck: # A worker has no port of its own. This passes while the database, Redis and any worker are alive.
      <<: *checked
      test: [CMD, curl, -fsS, --noproxy, "*", -H, "Host: localhost", "http://web:8780/readyz"]

  migrate:
    <<: *gateway
    command: [migrate, --no-input]

  # For one-off commands: docker compose run --rm cli COMMAND
  cli:
    <<: *gateway
    profiles: [cli]
    command: [--help]

  postgres:
    <<: *lasting
    image: postgres:17
    shm_size: 256m
    networks: [storage]
    secrets: [postgres_password]
    environment:
      POSTGRES_USER: cvh
      POSTGRES_DB: cvh
      POSTGRES_PASSWORD_FILE: /run/secrets/postgres_password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      <<: *checked
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, cvh]

  # It carries only wake-ups, so it keeps nothing on disk.
  redis:
    <<: *lasting
    image: redis:7-alpine
    command: [redis-server, --bind, 0.0.0.0, --port, "6379", --protected-mode, "no", --save, ""]
    networks: [storage]
    healthcheck:
      <<: *checked
      test: [CMD, redis-cli, -p, "6379", ping]

networks:
  storage: {internal: true}

volumes:
  certificates:
  postgres:
  web:

# ./make-secrets writes these.
secrets:
  secret_key: {file: secrets/secret.key}
  encryption_keys: {file: secrets/encryption.key}
  database_url: {file: secrets/database-url}
  postgres_password: {file: secrets/postgres-password}
  metrics_token: {file: secrets/metrics-token}
