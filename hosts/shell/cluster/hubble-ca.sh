# shellcheck shell=bash
# Gives Hubble a CA that outlives the cluster. Cilium's certgen would make one for three years, never renew it, and refuse
# to renew the certificates under it in the last of those.
# needs: lib/api

CA_DAYS=36500

ca_part() { kube --namespace "$NAMESPACE" get secret "$CA_SECRET" --ignore-not-found --output "jsonpath={.data.ca\\.$1}" | base64 -d; }

make_ca() {
  printf '[req]\ndistinguished_name=name\n[name]\n' >"$WORK/openssl.cnf"
  openssl req -x509 -config "$WORK/openssl.cnf" -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj "/CN=Cilium CA" \
    -addext basicConstraints=critical,CA:TRUE -addext keyUsage=critical,keyCertSign,cRLSign -addext subjectKeyIdentifier=hash \
    -days "$CA_DAYS" -keyout "$WORK/ca.key" -out "$WORK/ca.crt"
  kube --namespace "$NAMESPACE" create secret generic "$CA_SECRET" --from-file "$WORK/ca.crt" --from-file "$WORK/ca.key"
}

# With the same name and key, so that what it has signed stays good. A CA of the site's own is left as it is.
prolong_ca() {
  [[ $(openssl x509 -in "$WORK/ca.crt" -noout -subject -issuer -nameopt RFC2253) == $'subject=CN=Cilium CA\nissuer=CN=Cilium CA' ]] || return 0
  ! openssl x509 -in "$WORK/ca.crt" -noout -checkend $((CA_DAYS * 86400 / 2)) || return 0
  say "prolonging Hubble's CA"
  ca_part key >"$WORK/ca.key"
  openssl x509 -in "$WORK/ca.crt" -signkey "$WORK/ca.key" -days "$CA_DAYS" -out "$WORK/prolonged.crt"
  kube --namespace "$NAMESPACE" patch secret "$CA_SECRET" --patch "{\"data\":{\"ca.crt\":\"$(base64 -w 0 "$WORK/prolonged.crt")\"}}"
}

main() {
  wait_for 120 "the API to be ready" api_ready
  ca_part crt >"$WORK/ca.crt"
  if [[ -s $WORK/ca.crt ]]; then prolong_ca; else make_ca; fi
}
