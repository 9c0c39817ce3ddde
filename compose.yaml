# One server for one room:  docker compose up --build
# With an NVIDIA GPU:       docker compose -f compose.yaml -f deploy/gpu.yaml up --build
services:
  app:
    extends:
      file: deploy/app.yaml
      service: app
    ports:
      - "${PYLLM_PORT:-8501}:8501"

volumes:
  models:
