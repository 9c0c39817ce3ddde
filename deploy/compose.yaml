# Several replicas behind nginx, at http://HOST:8080/pyllm/. See docs/deployment.md.
name: pyllm-replicas
services:
  app:
    extends:
      file: app.yaml
      service: app
    deploy:
      replicas: ${PYLLM_REPLICAS:-2}
    environment:
      STREAMLIT_SERVER_BASE_URL_PATH: ${PYLLM_PATH:-/pyllm}
      # Replicas share the cores. By default torch's idle threads spin, and starve those of the other replicas.
      OMP_WAIT_POLICY: passive
      # Shared, so that a visitor who moves to another replica can still upload a file.
      STREAMLIT_SERVER_COOKIE_SECRET: ${PYLLM_SECRET:?set PYLLM_SECRET to a long random string}
  nginx:
    image: docker.io/library/nginx:1.28-alpine
    depends_on:
      app:
        condition: service_healthy
        restart: true
    environment:
      PYLLM_LISTEN: "8080"
      PYLLM_UPSTREAM: app:8501
      PYLLM_PATH: ${PYLLM_PATH:-/pyllm}
    volumes:
      - ./nginx.conf.template:/etc/nginx/templates/default.conf.template:ro
    ports:
      - "${PYLLM_PORT:-8080}:8080"
    restart: unless-stopped

volumes:
  models:
