# POSTGRES_PASSWORD=... docker compose up    The first start prints the admin's sign-in link.
services:
  sdxs:
    build: .
    ports: ["8501:8501"]
    environment:
      SDXS_DB: postgresql://sdxs@db/sdxs
      PGPASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
      SDXS_PUBLIC_URL: ${SDXS_PUBLIC_URL:-http://localhost:8501}
      SDXS_ALLOWED_HOSTS: sdxs
    volumes: ["files:/home/sdxs"]
    depends_on:
      db: { condition: service_healthy }
    stop_grace_period: 40s
    restart: unless-stopped
  db:
    image: postgres:17
    environment:
      POSTGRES_USER: sdxs
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "sdxs"]
      interval: 2s
      retries: 30
    restart: unless-stopped
volumes:
  database:
  files:
