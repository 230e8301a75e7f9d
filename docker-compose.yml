# `docker compose up` serves bunnysim at http://127.0.0.1:28669, with the access key "local".
# docs/guides/install.md explains the variables.
services:
  bunnysim:
    build:
      context: .
      target: ${BUNNYSIM_STAGE:-source}
    environment:
      BUNNYSIM_ACCESS_KEY: ${BUNNYSIM_ACCESS_KEY:-local}
      BUNNYSIM_ALLOW_HOST: bunnysim
      BUNNYSIM_ANYCAST_PORTS: ${BUNNYSIM_ANYCAST_PORTS:-30000-30009}
      BUNNYSIM_PULL: ${BUNNYSIM_PULL:-missing}
      BUNNYSIM_PLAN: ${BUNNYSIM_PLAN:-standard}
      BUNNYSIM_TIME_SCALE: ${BUNNYSIM_TIME_SCALE:-1}
    ports:
      - "127.0.0.1:${BUNNYSIM_PORT:-28669}:28669"
      - "127.0.0.1:${BUNNYSIM_ANYCAST_PORTS:-30000-30009}:${BUNNYSIM_ANYCAST_PORTS:-30000-30009}/tcp"
      - "127.0.0.1:${BUNNYSIM_ANYCAST_PORTS:-30000-30009}:${BUNNYSIM_ANYCAST_PORTS:-30000-30009}/udp"
    volumes:
      - state:/data
      # Pods run beside this container, on the same engine.
      - ${BUNNYSIM_DOCKER_SOCKET:-/var/run/docker.sock}:/var/run/docker.sock
    # Longer than bunnysim's own shutdown can take. A kill would leave the pods running.
    stop_grace_period: 60s

volumes:
  state:
