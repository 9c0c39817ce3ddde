# Add to either Compose file for CUDA torch. The host needs the NVIDIA Container Toolkit.
services:
  app:
    image: pyllm-explorer:cuda
    build:
      args:
        TORCH: cu130
    mem_limit: ${PYLLM_CONTAINER_MEMORY:-6g}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
