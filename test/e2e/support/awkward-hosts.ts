import { join } from "node:path";
import { paths, sshOk } from "../../../sandbox/api";
import { onEach } from "./cluster";
import { editStack, nodeIn, setSecret } from "./pulumi";

export const SUDO_PASSWORD = `it's a "pass_w0rd_of_ops" $(id) \\ word`;
export const KNOWN_HOSTS = join(paths.backend, "known_hosts");
export const PROXY_LOG = "/var/log/proxy-recorder";

const EVERY_HOST = `
  useradd --create-home --shell /bin/bash ops
  cp -r /root/.ssh /home/ops/ && chown -R ops: /home/ops/.ssh
  echo 'ops ALL=(ALL:ALL) ALL' >/etc/sudoers.d/ops
  sed -i 's|^Defaults.*secure_path.*|Defaults secure_path="/sbin:/bin:/usr/sbin:/usr/bin"|' /etc/sudoers
  echo 'echo Welcome to a noisy shell' | cat - /home/ops/.bashrc >/tmp/bashrc && cp /tmp/bashrc /home/ops/.bashrc
  printf '%s=http://127.0.0.1:3128\\n' http_proxy https_proxy HTTP_PROXY HTTPS_PROXY >/etc/environment
  echo 'Defaults env_keep += "http_proxy https_proxy HTTP_PROXY HTTPS_PROXY"' >/etc/sudoers.d/proxy
  printf '[Socket]\\nListenStream=127.0.0.1:3128\\nAccept=yes\\n[Install]\\nWantedBy=sockets.target\\n' >/etc/systemd/system/recorder.socket
  printf '[Service]\\nExecStart=/usr/bin/touch ${PROXY_LOG}\\n' >/etc/systemd/system/recorder@.service
  systemctl enable --now recorder.socket`;

const EACH_HOST = {
  cp1: `
    usermod --shell /usr/bin/fish ops
    echo 'echo Welcome to a noisy shell' >>/etc/fish/config.fish
    hostname GPU-Box1
    echo 16384 >/proc/sys/fs/inotify/max_user_instances
    localedef -i zh_CN -f UTF-8 zh_CN.UTF-8 && echo LANG=zh_CN.UTF-8 | tee /etc/default/locale >>/etc/environment`,
  // The default route is on a management network, and cloud-init owns /etc/hosts.
  cp2: `
    usermod --shell /usr/bin/tcsh ops
    ip link add management type bridge && ip address add 198.51.100.21/24 dev management && ip link set management up
    ip route replace default via 198.51.100.1 dev management
    mkdir -p /etc/cloud/{cloud.cfg.d,templates}
    printf '## template:jinja\\n127.0.0.1 localhost\\n' >/etc/cloud/templates/hosts.debian.tmpl
    printf '[Unit]\\nBefore=containerd.service\\n[Service]\\nType=oneshot\\nExecStart=sh -c "tail -n +2 /etc/cloud/templates/hosts.debian.tmpl >/etc/hosts"\\n[Install]\\nWantedBy=multi-user.target\\n' >/etc/systemd/system/hosts-from-template.service
    systemctl enable hosts-from-template`,
  // As on Ubuntu 26.04.
  cp3: `
    ln -s /usr/bin/sudo-rs /usr/local/bin/sudo
    ln -s /usr/lib/cargo/bin/coreutils/* /usr/local/bin/
    sudo --version 2>&1 | grep sudo-rs && /usr/local/bin/stat --version | grep -v GNU
    rm /etc/resolv.conf`,
  gpu1: `
    echo 'ops ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
    printf '[Swap]\\nWhat=/swapfile\\n[Install]\\nWantedBy=multi-user.target\\n' >/etc/systemd/system/swapfile.swap
    systemctl enable swapfile.swap && swapon /swapfile
    mkdir -p /etc/containerd
    printf 'version = 3\\n[plugins."io.containerd.cri.v1.images".registry]\\nconfig_path = "/etc/containerd/certs.d:/etc/docker/certs.d"\\n' >/etc/containerd/config.toml
    echo half an archive >/usr/local/bin/crictl`,
  gpu2: `
    echo '/swap.img none swap sw 0 0' >>/etc/fstab && swapon --all
    ln -sf /run/systemd/resolve/stub-resolv.conf /etc/resolv.conf`,
};

/** Hosts as sites really have them, reached as a user with a sudo password, through gpu1 as a bastion. */
export async function makeHostsAwkward() {
  await onEach(`set -e${EVERY_HOST}`);
  await Promise.all(Object.entries(EACH_HOST).map(([node, script]) => sshOk(node, `set -e${script}`)));
  for (const node of Object.keys(EACH_HOST)) await sshOk(node, "chpasswd", { stdin: `ops:${SUDO_PASSWORD}\n` });
  editStack((config) => {
    const { address, hostKey } = nodeIn(config, "gpu1");
    config.ssh = {
      user: "ops",
      bastion: { address, hostKey, user: "ops" },
      knownHostsFile: KNOWN_HOSTS,
      acceptNewHostKeys: true,
    };
    delete nodeIn(config, "cp3").hostKey;
    config.mirror.url += "/";
  });
  await setSecret("sudoPassword", SUDO_PASSWORD);
}
