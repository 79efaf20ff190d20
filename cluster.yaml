# raysim on AWS. Run `ray up cluster.yaml` from this folder; docs/clusters.md has the rest.
cluster_name: raysim
max_workers: 16          # the most that you can be paying for at once, beside the head
upscaling_speed: 100     # start all the workers that a sweep needs together
idle_timeout_minutes: 3
auth_mode: token

# Ray's security group lets in SSH, with a key that Ray makes, and nothing else from outside.
provider:
  type: aws
  region: us-east-2
  cache_stopped_nodes: false  # terminate nodes: a stopped one still pays for its disk
auth:
  ssh_user: ubuntu

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}  # it drives sweeps and stores rows, and runs no shards
    node_config:
      InstanceType: m7i.large
      # Canonical's current Ubuntu 24.04, in whichever region is named above.
      ImageId: &image resolve:ssm:/aws/service/canonical/ubuntu/server/24.04/stable/current/amd64/hvm/ebs-gp3/ami-id
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 100, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}
  worker:
    min_workers: 0
    max_workers: 1000
    resources: {}
    node_config:
      InstanceType: c7i.4xlarge  # 16 cores, 32 GB
      ImageId: *image
      InstanceMarketOptions: {MarketType: spot}
      MetadataOptions: {HttpTokens: required}
      BlockDeviceMappings:
        - DeviceName: /dev/sda1
          Ebs: {VolumeSize: 30, VolumeType: gp3, Encrypted: true, DeleteOnTermination: true}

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
  # The head's role may not look images up by name, so the workers get the head's own.
  - &pin_image python -m raysim.cluster.aws_image ~/ray_bootstrap_config.yaml
worker_setup_commands:
  - uv pip install --quiet --python ~/raysim-env --refresh-package raysim-rumours ~/raysim-source -r ~/raysim-versions.txt

# The dashboard, which takes jobs, listens on the head's loopback only. The pings give up a silent host
# within a minute, where Ray would take six.
head_start_ray_commands:
  - ray stop
  - *pin_image
  - >-
    ulimit -n 65536;
    RAY_USAGE_STATS_ENABLED=0 RAY_USAGE_STATS_REPORT_URL=off: RAY_enable_autoscaler_v2=0
    ray start --head --num-cpus=0 --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
    --system-config='{"grpc_client_keepalive_time_ms":20000,"grpc_client_keepalive_timeout_ms":15000,"health_check_timeout_ms":5000}'
worker_start_ray_commands:
  - ray stop
  # Of Ray's processes, the log monitor alone would stay on a worker after `ray down`.
  - ulimit -n 65536; ray start --address=$RAY_HEAD_IP:6379 --include-log-monitor=false --disable-usage-stats
