# Towerpath on PostgreSQL, behind Caddy for HTTPS. docs/administrator.md says what goes in .env.
name: towerpath

services:
  app:
    build: .
    restart: unless-stopped
    environment:
      TOWERPATH_PUBLIC_URL: https://${TOWERPATH_DOMAIN:?Set it in .env to the name that people will type}
      TOWERPATH_DATABASE_URL: postgresql://towerpath@database/towerpath
      # Apart from the URL, so that it may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?Set it in .env to a long random text}
      # The app publishes no port, so only the proxy reaches it.
      TOWERPATH_TRUSTED_PROXIES: "*"
      TOWERPATH_METRICS_TOKEN: ${TOWERPATH_METRICS_TOKEN:-}
      TOWERPATH_FHIR_URL: ${TOWERPATH_FHIR_URL:-}
      TOWERPATH_FHIR_TOKEN: ${TOWERPATH_FHIR_TOKEN:-}
      TOWERPATH_FHIR_TOKEN_URL: ${TOWERPATH_FHIR_TOKEN_URL:-}
      TOWERPATH_FHIR_CLIENT_ID: ${TOWERPATH_FHIR_CLIENT_ID:-}
      TOWERPATH_FHIR_CLIENT_SECRET: ${TOWERPATH_FHIR_CLIENT_SECRET:-}
      TOWERPATH_FHIR_SCOPE: ${TOWERPATH_FHIR_SCOPE:-}
    volumes: [app:/data]
    networks: [front, back]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: towerpath
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env to a long random text}
    # By default its log would quote the values of a row that it refuses.
    command: [postgres, -c, log_error_verbosity=terse]
    volumes: [database:/var/lib/postgresql/data]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, towerpath]
      interval: 5s
      retries: 20

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    configs:
      - {source: caddyfile, target: /etc/caddy/Caddyfile}
    volumes: [proxy:/data]
    networks: [front, outside]
    depends_on:
      app: {condition: service_healthy}

configs:
  caddyfile:
    content: |
      {
        admin off
        skip_install_trust
        default_sni ${TOWERPATH_DOMAIN:?}
        # Its error log would quote addresses, and single-use links are among them.
        log {
          format filter {
            wrap json
            fields {
              request>uri delete
              request>headers delete
            }
          }
        }
      }

      ${TOWERPATH_DOMAIN:?} {
        tls ${TOWERPATH_ACME_EMAIL:-internal}
        reverse_proxy app:8000
      }

networks:
  outside:
  front: {internal: true}
  back: {internal: true}

volumes:
  app:
  database:
  proxy:
