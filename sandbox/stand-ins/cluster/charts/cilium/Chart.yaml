apiVersion: v2
name: cilium
description: The real chart, with stand-ins for what needs eBPF
version: 1.20.1
appVersion: 1.20.1
