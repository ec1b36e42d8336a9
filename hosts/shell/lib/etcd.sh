# shellcheck shell=bash
# etcd's membership, through the etcdctl in the local etcd container.

ETCD_PKI=/etc/kubernetes/pki/etcd

etcdctl() {
  local container
  container=$(crictl ps --quiet --state running --name '^etcd$' --label io.kubernetes.pod.namespace=kube-system) && [[ -n $container ]] &&
    crictl exec "${container%%$'\n'*}" etcdctl --endpoints https://127.0.0.1:2379 --cacert "$ETCD_PKI/ca.crt" \
      --cert "$ETCD_PKI/healthcheck-client.crt" --key "$ETCD_PKI/healthcheck-client.key" "$@"
}

etcd_healthy_at() {
  curl --disable --silent --fail --max-time "${PROBE_SECONDS:-3}" --output /dev/null --cacert "$ETCD_PKI/ca.crt" \
    --cert "$ETCD_PKI/healthcheck-client.crt" --key "$ETCD_PKI/healthcheck-client.key" "https://$1:2379/health"
}

# Lines of: id address voter|learner healthy|unhealthy
etcd_members() {
  local list id address kind health
  list=$(etcdctl member list) || return 1
  while read -r id address kind; do
    if [[ $kind == voter ]] && etcd_healthy_at "$address"; then health=healthy; else health=unhealthy; fi
    echo "$id $address $kind $health"
  done < <(awk -F ', ' '{ gsub(/^https:\/\/|:[0-9]+$/, "", $4); print $1, $4, ($6 ~ /true/ ? "learner" : "voter") }' <<<"$list")
}

all_members_healthy() {
  local members
  members=$(etcd_members) && echo "$members" && [[ $members != *unhealthy* ]]
}

# Most of the voters that would remain are healthy.
quorum_without() {
  local members
  members=$(etcd_members) || return 1
  echo "$members"
  awk -v address="$1" '$2 != address && $3 == "voter" { others++; if ($4 == "healthy") healthy++ } END { exit !(2 * healthy > others) }' <<<"$members"
}

member_gone() {
  local members id
  members=$(etcd_members) || return 1
  id=$(awk -v address="$1" '$2 == address { print $1 }' <<<"$members")
  [[ -n $id ]] || return 0
  etcdctl member remove "$id"
  return 1
}

remove_etcd_member_at() {
  wait_for 90 "the other etcd members to hold a quorum" quorum_without "$1"
  wait_for 60 "etcd to have no member at $1" member_gone "$1"
}
