#!/bin/bash
# On a sandbox control plane: gives one certificate ten more days, so that it is due and still valid.
set -euo pipefail
cd /etc/kubernetes/pki
certificate=$(openssl x509 -in front-proxy-client.crt -CA front-proxy-ca.crt -CAkey front-proxy-ca.key -set_serial "$RANDOM" -days 10)
echo "$certificate" >front-proxy-client.crt
