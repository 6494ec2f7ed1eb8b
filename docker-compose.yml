# No secret has a default. Make them once, keep the file, and start:
#
#   (umask 077; for name in POSTGRES_PASSWORD GRAINYARD_ADMIN_TOKEN GRAINYARD_SECRET_KEY GRAINYARD_AGENT_TOKEN; do
#     echo "$name=$(openssl rand -hex 32)"; done >> .env)
#   docker compose up --build

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    # The only way in is its socket, which only the server mounts.
    network_mode: none
    environment:
      POSTGRES_USER: grainyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
    volumes:
      - postgres:/var/lib/postgresql/data
      - socket:/var/run/postgresql
    healthcheck:
      # Over TCP, because the server that initialises the volume answers on the socket too early.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=grainyard]
      interval: 2s
      retries: 30

  # An agent speaks plain HTTP only on loopback, so it shares a network with the server. This idle container holds that
  # network, which lets the server restart without cutting off the agent's runs.
  network:
    image: postgres:17
    entrypoint: [sleep, infinity]
    init: true
    user: nobody
    restart: unless-stopped
    ports:
      - 127.0.0.1:8080:8080

  grainyard:
    build: .
    restart: unless-stopped
    network_mode: service:network
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      DATABASE_URL: postgresql://grainyard@/grainyard?host=/var/run/postgresql
      # Apart from the URL, so that any character may be in it.
      PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
      GRAINYARD_SECRET_KEY: ${GRAINYARD_SECRET_KEY:?put it in .env, as the top of docker-compose.yml shows}
      GRAINYARD_OTHER_SECRET_KEYS: ${GRAINYARD_OTHER_SECRET_KEYS:-}
      GRAINYARD_ADMIN_TOKEN: ${GRAINYARD_ADMIN_TOKEN:?put it in .env, as the top of docker-compose.yml shows}
      GRAINYARD_DEFAULT_AGENT_TOKEN: ${GRAINYARD_AGENT_TOKEN:?put it in .env, as the top of docker-compose.yml shows}
      GRAINYARD_CONCURRENCY: 0
    volumes:
      - data:/var/lib/grainyard
      - socket:/var/run/postgresql

  agent:
    build: .
    command: [agent, --server, 'http://127.0.0.1:8080']
    restart: unless-stopped
    network_mode: service:network
    # Runs that take longer than this to finish are interrupted.
    stop_grace_period: 10m
    depends_on:
      # So the agent stops first, while its runs can still report.
      grainyard:
        condition: service_healthy
    environment:
      GRAINYARD_AGENT_TOKEN: ${GRAINYARD_AGENT_TOKEN:?put it in .env, as the top of docker-compose.yml shows}
    # The image's check asks a server.
    healthcheck:
      disable: true
    volumes:
      - agent:/var/lib/grainyard

volumes:
  postgres:
  socket:
  data:
  agent:
