# One server on SQLite, with its own worker.
#   docker compose up --detach --wait
#   docker compose exec tarn cat /var/lib/tarn/admin.token
name: tarn

services:
  tarn:
    build: .
    image: tarn
    pull_policy: build
    restart: unless-stopped
    ports:
      - 127.0.0.1:8090:8090
    environment:
      # Taken from your shell or .env. Those that are unset are generated into the data volume.
      TARN_ADMIN_TOKEN:
      TARN_MASTER_KEY:
    volumes:
      - data:/var/lib/tarn
      # Scripts' packages.
      - home:/home/tarn
      # Uploads and spilled rows, which a tmpfs would keep in memory.
      - scratch:/tmp
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Calls in flight get 10 seconds.
    stop_grace_period: 20s
    healthcheck:
      test:
        - CMD
        - python3
        - -c
        - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8090/readyz")
      interval: 10s
      timeout: 5s
      start_period: 1m

volumes:
  data:
  home:
  scratch:
