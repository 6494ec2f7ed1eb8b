# No secret has a default. Make them once, keep the file, and start:
#
#   (umask 077; for name in POSTGRES_PASSWORD GRAINYARD_ADMIN_TOKEN GRAINYARD_SECRET_KEY; do
#     echo "$name=$(openssl rand -hex 32)"; done >> .env)
#   docker compose up --build

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: grainyard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the server that initialises the volume answers on the socket too early.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=grainyard]
      interval: 2s
      retries: 30

  grainyard:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      <<: &shared
        DATABASE_URL: postgresql://grainyard@postgres/grainyard
        # Apart from the URL, so that any character may be in it.
        PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env, as the top of docker-compose.yml shows}
        GRAINYARD_SECRET_KEY: ${GRAINYARD_SECRET_KEY:?put it in .env, as the top of docker-compose.yml shows}
        GRAINYARD_OTHER_SECRET_KEYS: ${GRAINYARD_OTHER_SECRET_KEYS:-}
      GRAINYARD_ADMIN_TOKEN: ${GRAINYARD_ADMIN_TOKEN:?put it in .env, as the top of docker-compose.yml shows}
      GRAINYARD_CONCURRENCY: 0
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - data:/var/lib/grainyard

  agent:
    build: .
    command: [agent, --name, default]
    restart: unless-stopped
    # Runs that take longer than this to finish are interrupted.
    stop_grace_period: 10m
    depends_on:
      # The server migrates the database.
      grainyard:
        condition: service_healthy
    environment:
      <<: *shared
    # The image's check asks a server.
    healthcheck:
      disable: true
    volumes:
      - agent:/var/lib/grainyard

volumes:
  postgres:
  data:
  agent:
