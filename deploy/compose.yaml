# The debugger in front of an agent on port 9000. Put in your agent's image, then:
#   docker compose -f deploy/compose.yaml up -d
#   docker compose -f deploy/compose.yaml logs -f --no-log-prefix a2a-debugger | jq .
#   docker compose -f deploy/compose.yaml exec a2a-debugger a2a-debugger url
services:
  a2a-debugger:
    build: ..
    # A published port cannot reach a container's loopback, so both listen widely here and are narrowed below.
    command: [tap, '0.0.0.0:8080=localhost:9000', --ui, '0.0.0.0:4040', --health, '15081', --rewrite-cards]
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:4040:4040
    volumes:
      - capture:/data
      # For the envelope protocol: a folder with keys.yaml that user 1000 can read, and the variable below.
      # - ./keys:/etc/a2a-debugger:ro
    # environment:
    #   A2A_DEBUGGER_KEYS: /etc/a2a-debugger/keys.yaml
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:15081/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
      interval: 10s
    read_only: true
    cap_drop: [ALL]
    security_opt: ['no-new-privileges:true']
    mem_limit: 1g
    stop_grace_period: 30s
    restart: unless-stopped

  agent:
    image: registry.example/inventory:1.0.0
    # One network stack for both, as in a pod.
    network_mode: service:a2a-debugger

volumes:
  capture:
