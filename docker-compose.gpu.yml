# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  service:
    deploy: *gpu
    environment:
      HONAM_DEVICE: cuda
  train:
    deploy: *gpu
