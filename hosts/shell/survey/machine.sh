# shellcheck shell=bash disable=SC2154 # machineScript assigns the parameters
# needs: survey/system survey/software survey/network survey/devices

fact clock-start "$(now_ms)"
fact node-address "$node_address"

if [[ $mirror_url ]]; then in_background survey_mirror "$mirror_url" "$mirror_resolve" "$mirror_ca"; fi
in_background survey_holder "$api_address" "$api_port"
if [[ $gateway_address ]]; then in_background survey_holder "$gateway_address" 443; fi
if $has_gpu; then survey_nvidia /proc/driver/nvidia/version; fi
in_background survey_programs "/usr/local/bin /usr/local/sbin /usr/bin /usr/sbin /opt/bin /opt/kube/bin" "${programs[@]}"
in_background survey_daemons "${programs[@]}"
in_background survey_units "${units[@]}"
in_background survey_disks "${folders[@]}"
in_background survey_data_dir "$data_dir"
in_background survey_time_sync
in_background survey_network
in_background survey_firewall

survey_system
survey_edited_files /etc "$pod_resolv_conf"
file_facts rdma-shared /sys/module/ib_core/parameters/netns_mode
survey_tools "${tools[@]}"
survey_modules "${modules[@]}"
survey_sysctls /proc/sys "${sysctls[@]}"
survey_named_files "${named_files[@]}"
survey_pci /sys/bus/pci/devices
survey_rp_filter /etc/sysctl.d /run/sysctl.d /usr/local/lib/sysctl.d /usr/lib/sysctl.d
survey_proxy_settings /{etc,run,usr/lib}/systemd/system/{containerd.,kubelet.,}service.d/*.conf /etc/systemd/system.conf{,.d/*.conf}
collect_background
# Alone, so that it does not time the other probes.
if [[ $role == control-plane && ! -d /var/lib/etcd/member ]]; then survey_disk_latency /var/lib/etcd; fi

fact clock-end "$(now_ms)"
