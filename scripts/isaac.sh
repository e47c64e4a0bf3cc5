# Sourced by ./run, after environment.sh. `prepare_isaac` builds Isaac Lab's own environment.
# It is apart from ours because Isaac Lab needs Python 3.12 and an older MuJoCo.

isaac_python() {
  rm -rf "$venv/conda"
  "$conda" create -y -p "$venv/conda" -c conda-forge --override-channels \
    python=3.12 pip pytorch-cpu 'numpy<2.5'
}

isaac_lab() {
  pip_install --no-deps isaaclab==3.0.0
  pip_install -r "$root/scripts/isaac-lab.txt"
}

isaac_bridge() { pip_install --no-deps -e "$root"; }

prepare_isaac() (
  venv=$root/.venv-isaac
  conda=$(type -P micromamba mamba conda | head -n 1) || true
  [ -n "$conda" ] || [ -f "$venv/stamps/isaac_python" ] ||
    refuse "Isaac Lab's Python 3.12 comes from conda-forge: install micromamba, mamba or conda"
  claim_environment
  step isaac_python
  install -D "$root/scripts/isaac-python" "$venv/bin/python"
  step isaac_lab "$root/scripts/isaac-lab.txt"
  step isaac_bridge "$root/pyproject.toml"
  touch "$venv/stamps/finished"
)
