# Settings come from .env beside this file: see docs/deploy.md.
name: keymark

x-keymark: &keymark
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 45s
  cap_drop: [ALL]
  env_file: .env
  environment:
    KEYMARK_DATABASE_URL: postgresql://keymark:${POSTGRES_PASSWORD:?set it in .env}@postgres/keymark
    KEYMARK_BROKER_URL: redis://valkey:6379/0
  volumes:
    - data:/var/lib/keymark # Holds the generated secret, which every process needs.
  depends_on:
    postgres:
      condition: service_healthy
    valkey:
      condition: service_started

services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      KEYMARK_PUBLIC_URL: ${KEYMARK_PUBLIC_URL:?set it in .env}
      KEYMARK_UPSTREAM: web:8000
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data

  web:
    <<: *keymark
    command: [keymark, serve, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://localhost:8000/healthz')"]
      start_period: 60s

  grading:
    <<: *keymark
    command: [keymark, worker, --queue, grading]

  passback:
    <<: *keymark
    command: [keymark, worker, --queue, passback]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: keymark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, keymark]
      interval: 5s
      start_period: 60s

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, ""] # It carries only wake-ups, so nothing is kept.

volumes:
  certificates:
  data:
  database:
