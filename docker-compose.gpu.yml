# docker compose -f docker-compose.yml -f docker-compose.gpu.yml up
x-image: &image honam:cuda

x-gpu: &gpu
  resources:
    reservations:
      devices:
        - {driver: nvidia, count: 1, capabilities: [gpu]}

services:
  secrets:
    image: *image
    build:
      args: {TORCH: cuda}
  migrate:
    image: *image
  service:
    image: *image
    deploy: *gpu
    env_file: !override
      - deploy/defaults.env
      - deploy/gpu.env
      - {path: honam.env, required: false}
  train:
    image: *image
    deploy: *gpu
