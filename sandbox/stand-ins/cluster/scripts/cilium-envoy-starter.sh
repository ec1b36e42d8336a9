#!/bin/sh
# Answers the probes of the real chart's Envoy pods, and carries no traffic.
touch /tmp/healthz
httpd -p 127.0.0.1:9878 -h /tmp
exec idle
