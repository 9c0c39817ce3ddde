# The app's container, which both Compose files extend.
services:
  app:
    build: ..
    image: pyllm-explorer
    read_only: true
    tmpfs:
      - /tmp
    volumes:
      - models:/models
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    mem_limit: ${PYLLM_CONTAINER_MEMORY:-2g}
    restart: unless-stopped
    env_file:
      - path: ../pyllm.env
        required: false

volumes:
  models:
