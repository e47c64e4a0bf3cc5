# Build from the repository's root. See docs/containers.md.
#   docker build -f docker/Dockerfile --target robot --build-arg ROS_DISTRO=humble -t xnavdp .
ARG ROS_DISTRO=jazzy

FROM ros:humble-ros-base-jammy@sha256:1813d3c85d7f96ff7d3012d865204583255740182db5d0065f8f8cd029a83138 AS humble
FROM ros:jazzy-ros-base-noble@sha256:8eed0a4669bbf43ee331878a4c39bd8ebddea8e3312a58b4fae8edb14526b617 AS jazzy
FROM mambaorg/micromamba:2.3.2 AS micromamba

# hadolint ignore=DL3006
FROM ${ROS_DISTRO} AS workspace
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
ARG UID=1000
# ROS's mirror keeps only the newest version of each package, so none can be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv "ros-$ROS_DISTRO-nav2-msgs" \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --no-log-init --non-unique --uid "$UID" xnavdp
USER ${UID}
ENV HOME=/home/xnavdp PIP_NO_CACHE_DIR=1
RUN mkdir -p "$HOME/ws/src" "$HOME/runs"
WORKDIR /home/xnavdp/ws
COPY --chown=${UID} . src/xnavdp
# hadolint ignore=SC1090
RUN . "/opt/ros/$ROS_DISTRO/setup.bash" \
    && src/xnavdp/run exec python -m colcon build
ENTRYPOINT ["/home/xnavdp/ws/src/xnavdp/docker/entrypoint.sh"]

FROM workspace AS isaac
ARG UID=1000
COPY --from=micromamba /bin/micromamba /usr/local/bin/
USER 0
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends libegl1 libgl1 libglu1-mesa libvulkan1 libxt6 \
    && rm -rf /var/lib/apt/lists/*
USER ${UID}
ENV XNAVDP_ISAAC_PYTHON=/home/xnavdp/ws/src/xnavdp/.venv-isaac/bin/python \
    NVIDIA_DRIVER_CAPABILITIES=all
RUN src/xnavdp/run install-isaac \
    && "$XNAVDP_ISAAC_PYTHON" -m pip install "isaaclab[isaacsim]==3.0.0"
CMD ["ros2", "launch", "xnavdp_sim_bridge", "train.launch.py", "backend:=isaac", "out:=/home/xnavdp/runs/isaac"]

FROM workspace AS robot
ARG UID=1000
USER 0
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        "ros-$ROS_DISTRO-rmw-cyclonedds-cpp" "ros-$ROS_DISTRO-rosidl-generator-dds-idl" \
    && rm -rf /var/lib/apt/lists/*
USER ${UID}
ARG UNITREE_ROS2=eea2719816eb5920a7c7df08cf880a79b2de42f4
# hadolint ignore=SC1091
RUN git clone https://github.com/unitreerobotics/unitree_ros2 unitree_ros2 \
    && git -C unitree_ros2 checkout "$UNITREE_ROS2" \
    && . install/setup.bash \
    && colcon build --base-paths unitree_ros2/cyclonedds_ws/src/unitree \
        --packages-select unitree_api unitree_go --cmake-args -DBUILD_TESTING=OFF \
    && rm -rf unitree_ros2
ENV RMW_IMPLEMENTATION=rmw_cyclonedds_cpp
# Simulated, so that nothing real moves unless it is asked to.
CMD ["ros2", "launch", "xnavdp", "dingo.launch.py"]
