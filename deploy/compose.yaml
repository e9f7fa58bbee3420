# TRACES=/scratch/traces SECRETS=/etc/traceq docker compose -f deploy/compose.yaml up -d
# SECRETS holds tokens, access, tls.crt and tls.key, which user 10001 must be able to read.
name: traceq
services:
  traceqd:
    build:
      context: ..
      dockerfile: deploy/Containerfile
    image: traceq
    command:
      - --listen=0.0.0.0:7430
      - --tokens=/etc/traceq/tokens
      - --access=/etc/traceq/access
      - --tls-cert=/etc/traceq/tls.crt
      - --tls-key=/etc/traceq/tls.key
    ports: ["7430:7430"]
    volumes:
      - ${TRACES:?set it to the directory of the traces}:/traces:ro
      - ${SECRETS:?set it to the directory of the token, access and TLS files}:/etc/traceq:ro
      - index:/index
    tmpfs: ["/run/traceq:uid=10001,gid=10001,mode=0700"]
    # The group that may read the traces.
    group_add: ["${TRACES_GID:-10001}"]
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 6g
    restart: unless-stopped
volumes:
  index:
