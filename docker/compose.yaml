# docker compose -f docker/compose.yaml up robot    (or train). See docs/containers.md.
name: xnavdp

services:
  robot:
    profiles: [robot]
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: robot
      args:
        ROS_DISTRO: ${ROS_DISTRO:-jazzy}
    command: ros2 launch xnavdp ${ROBOT:-dingo}.launch.py backend:=${BACKEND:-builtin} rviz:=false
    # DDS finds the robot and the camera by multicast and shared memory.
    network_mode: host
    ipc: host
    # As Ctrl-C, so that the driver sends its last stop.
    stop_signal: SIGINT
    environment: [ROS_DOMAIN_ID, CYCLONEDDS_URI]
    volumes: [runs:/home/xnavdp/runs]

  train:
    profiles: [train]
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: isaac
    stop_signal: SIGINT
    shm_size: 1gb
    # Isaac Sim starts only once you have accepted NVIDIA's licence by setting this to YES.
    environment: [OMNI_KIT_ACCEPT_EULA]
    volumes: [runs:/home/xnavdp/runs]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}

volumes:
  runs:
