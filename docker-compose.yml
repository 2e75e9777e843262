name: honam

x-honam: &honam
  image: honam:cpu
  pull_policy: never
  env_file:
    - deploy/defaults.env
    - {path: honam.env, required: false}
  volumes:
    - secrets:/secrets

services:
  secrets:
    <<: *honam
    # The one image is built here, since every other service waits for this one.
    build:
      context: .
      args:
        TORCH: cpu
        TORCH_CPU_INDEX: # taken from the environment
    command: [sh, /src/deploy/make-password.sh, /secrets]

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: honam
      POSTGRES_DB: honam
      POSTGRES_PASSWORD_FILE: /secrets/postgres-password
    volumes:
      - database:/var/lib/postgresql/data
      - secrets:/secrets:ro
    healthcheck:
      # Over TCP, because the server that runs during first set-up listens on its socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, honam]
      interval: 2s
      retries: 60
    depends_on:
      secrets: {condition: service_completed_successfully}
    restart: unless-stopped

  migrate:
    <<: *honam
    command: [sh, /src/deploy/migrate.sh, /secrets]
    depends_on:
      db: {condition: service_healthy}

  service:
    <<: *honam
    command: [honam, serve, --host, 0.0.0.0, --workers, "${HONAM_WORKERS:-2}"]
    ports:
      - 127.0.0.1:${HONAM_PORT:-8000}:8000
    healthcheck:
      # With no proxy, whatever http_proxy says.
      test:
        - CMD
        - python
        - -c
        - import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready')
      interval: 5s
      start_period: 120s
    depends_on:
      migrate: {condition: service_completed_successfully}
    stop_grace_period: 40s
    restart: unless-stopped

  train:
    <<: *honam
    profiles: [train]
    entrypoint: [honam]
    command: [demo, --no-serve]
    volumes:
      - secrets:/secrets:ro
      # In the short form, a relative folder such as `data` would name a volume.
      - {type: bind, source: "${HONAM_DATA_DIR:-.}", target: /data, read_only: true}
    depends_on:
      migrate: {condition: service_completed_successfully}

volumes:
  database:
  secrets:
