# raysim on Linux machines that you reach by SSH. Fill in `provider` and `auth`, and run
# `ray up docs/own-machines.yaml` from the checkout's top folder; docs/clusters.md has the rest.
cluster_name: raysim
auth_mode: token

provider:
  type: local
  head_ip: 192.0.2.1
  worker_ips: [192.0.2.2, 192.0.2.3]
auth:
  ssh_user: you
  # Ray copies this key to the head, which starts the workers with it. Make one for this purpose alone.
  ssh_private_key: ~/.ssh/raysim

# The package alone leaves your machine: no results, data or history.
file_mounts:
  ~/raysim-source/estimators: estimators
  ~/raysim-source/raysim: raysim
  ~/raysim-source/sweeps: sweeps
  ~/raysim-source/pyproject.toml: pyproject.toml
  ~/raysim-source/README.md: README.md
rsync_exclude: [__pycache__]
cluster_synced_files: [~/raysim-versions.txt]

# Kernels are compiled once a node, by the first shard that arrives there.
setup_commands:
  - grep -qs raysim-env ~/.bashrc || echo 'export PATH="$HOME/raysim-env/bin:$PATH:$HOME/.local/bin"' >> ~/.bashrc
  - command -v uv || curl -LsSf https://astral.sh/uv/0.14.0/install.sh | env UV_NO_MODIFY_PATH=1 sh
  - uv venv --quiet --clear --python 3.11.18 ~/raysim-env
# The head notes every version that it got, and a worker that starts hours later installs the same.
head_setup_commands:
  - uv pip install --quiet --python ~/raysim-env --refresh-package raysim-rumours ~/'raysim-source[cluster]' ray==2.61.0
  - uv pip freeze --quiet --python ~/raysim-env | grep == > ~/raysim-versions.txt
worker_setup_commands:
  - uv pip install --quiet --python ~/raysim-env --refresh-package raysim-rumours ~/raysim-source -r ~/raysim-versions.txt

# The dashboard, which takes jobs, listens on the head's loopback only. The pings give up a silent host
# within a minute, where Ray would take six.
head_start_ray_commands:
  - ray stop
  - rm -f /tmp/ray/cluster-raysim.state  # or workers of an earlier `ray up` would count as running
  - >-
    ulimit -n 65536;
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=off: RAY_enable_autoscaler_v2=0
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
    --system-config='{"grpc_client_keepalive_time_ms":20000,"grpc_client_keepalive_timeout_ms":15000,"health_check_timeout_ms":5000}'
worker_start_ray_commands:
  - ray stop
  # Of Ray's processes, the log monitor alone would stay on a worker after `ray down`.
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --include-log-monitor=false --disable-usage-stats
