# One camera and a single Apache Kafka node. docs/deployment.md says how to use it.

name: scenewatch

services:
  scenewatch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: [run, -c, /etc/scenewatch/config.yaml, --out, /data, --kafka, "kafka:19092", --log-format, json]
    environment:
      CAMERA_URL: ${CAMERA_URL:?set CAMERA_URL to the address of a camera}
    volumes:
      - ./config.yaml:/etc/scenewatch/config.yaml:ro
      - results:/data
      - models:/cache
    # This makes Scenewatch stop before the broker. It need not wait for the broker to be ready.
    depends_on: [kafka]
    stop_grace_period: 2m
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: &bounded-logs
      driver: local

  kafka:
    image: apache/kafka:4.1.1
    # This broker has no login, so only this machine may reach it.
    ports: ["127.0.0.1:9092:9092"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_NUM_PARTITIONS: 3
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # With no replica, only the disk can back an acknowledgement.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    volumes:
      - topics:/var/lib/kafka/data
    restart: unless-stopped
    logging: *bounded-logs

volumes:
  results:
  models:
  topics:
