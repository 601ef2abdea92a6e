# Marks on an NVIDIA GPU. The host needs NVIDIA's driver and container toolkit.
services:
  grading:
    build:
      args:
        DEVICE: cuda
    environment:
      KEYMARK_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
