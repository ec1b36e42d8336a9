#!/bin/sh
# move-home.sh USER VOLUME PASSWD: gives a workspace's login a home folder on the volume, seeded once from the image's.
set -eu

user=$1
volume=$2
passwd=$3
homes=$volume/home
home=$homes/$user
# By the pod's name, so that its next start clears what a killed one left.
draft=$homes/.draft-$(uname -n)

give_up() {
  rm -rf "$draft" 2>/dev/null || true
  echo "warning: $1, so the home of $user stays $old, and is lost with the pod." >&2
  exit 0
}

# Under root_squash root's files are nobody's, which suits root and no other user.
hand_over() { [ "$user" = root ] || chown -h "$@"; }

# Settings are copied, since programs write to them. The rest may be large, and should follow the image.
fill() {
  for entry in "$old"/* "$old"/.[!.]* "$old"/..?*; do
    [ -e "$entry" ] || [ -L "$entry" ] || continue
    case $volume/ in "$entry"/*) ln -s "$entry" "$1/" && continue ;; esac
    case ${entry##*/} in
      .cache) ;;
      .*) cp -RP "$entry" "$1/" ;;
      *) ln -s "$entry" "$1/" ;;
    esac || return 1
  done
}

# Replicas may start together. A rename fails onto a folder that holds something, so the first one wins.
seed() {
  { rm -rf "$draft" && mkdir -p "$draft/$user/.cache"; } || give_up "$homes cannot be written to"
  hand_over "$owner" "$draft/$user" || give_up "the volume's files cannot be given away (is the export root_squash?)"
  # Some users have / for a home.
  if [ "$old" != / ]; then fill "$draft/$user" || give_up "the image's home could not be copied"; fi
  hand_over -R "$owner" "$draft/$user" || give_up "the copy could not be given away"
  mv "$draft/$user" "$homes/" 2>/dev/null || [ -d "$home" ] || give_up "$home is not a folder"
  rm -rf "$draft"
}

point_at_home() {
  while IFS=: read -r name secret uid gid about folder shell || [ -n "$name" ]; do
    [ "$name" != "$user" ] || folder=$home
    [ -z "$name" ] || printf '%s\n' "$name:$secret:$uid:$gid:$about:$folder:$shell"
  done <"$passwd" >"$passwd.new"
  mv "$passwd.new" "$passwd"
}

old=$(grep "^$user:" "$passwd" | cut -d : -f 6)
owner=$(grep "^$user:" "$passwd" | cut -d : -f 3,4)
case $old/ in / | "$volume"/*) exit 0 ;; esac
[ -d "$home" ] || seed
# Another image may give the user another number.
hand_over "$owner" "$home" || give_up "$home could not be given away"
point_at_home
