# shellcheck shell=bash
# A cluster's only control plane keeps a copy of its backups on another node. Through a pod, since no host can log in to another.
# needs: lib/api lib/observe lib/pods recovery/backup-key

COPIER=gpuplane-backup-copy

# In the pod, with: FOLDER NAME SHA256 KEEP. The newest by name may be older than this one, after a clock was put back.
# shellcheck disable=SC2016
RECEIVE_COPY='set -e; cd "$1"; chmod 700 .; umask 077; trap "rm -f .copy" EXIT
cat >.copy
echo "$3  .copy" | sha256sum -c
sync -d .copy
mv .copy "$2"
ls "${2%-*}"-????????T??????Z.tar.gz | grep -vxF "$2" | sort -r | tail -n "+$4" | while read -r old; do rm "$old"; done'

# The first by name, so that the copies stay together.
node_for_copies() {
  kube get nodes --output 'jsonpath={range .items[*]}{.metadata.name} {.status.conditions[?(@.type=="Ready")].status}{"\n"}{end}' |
    awk -v own="$(uname -n)" '$1 != own && $2 == "True" { print $1 }' | sort | sed -n 1p
}

remove_copier() { kube --namespace kube-system delete pod "$COPIER" --ignore-not-found --force; }

copier_runs() { [[ $(kube --namespace kube-system get pod "$COPIER" --output 'jsonpath={.status.phase}') == Running ]]; }

# send_copy FILE KEEP
send_copy() {
  KUBE_TIMEOUT=0 kube --namespace kube-system exec --stdin "$COPIER" -- sh -c "$RECEIVE_COPY" sh /backups "${1##*/}" "$(digest_of <"$1")" "$2" <"$1"
}

# copy_backup FILE KEEP NODE
copy_backup() {
  is_encrypted "$1" || fail "$1 is not encrypted, and so stays on this host. Run pulumi up, which installs the key."
  remove_copier
  explain_with explain_pods kube-system
  undo_with remove_copier
  kube create --filename - <<<"${COPIER_MANIFEST//@NODE@/$3}"
  wait_for 120 "the pod $COPIER to run on $3" copier_runs
  wait_for 60 "the backup to arrive whole on $3" send_copy "$1" "$2"
  remove_copier
  undo_with
  say "copied it to $3"
}
