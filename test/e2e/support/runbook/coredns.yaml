apiVersion: v1
kind: ConfigMap
metadata: { name: coredns, namespace: kube-system }
data:
  Corefile: |
    .:53 {
        errors
        health
        ready
        hosts {
            192.0.2.50 mirror.test
            192.0.2.100 k8s-api
            192.0.2.10 cp1
            192.0.2.11 cp2
            192.0.2.12 cp3
            192.0.2.2 gpu1
            192.0.2.60 nas.test
            192.0.2.200 demo.apps.test
            fallthrough
        }
        kubernetes cluster.local in-addr.arpa ip6.arpa {
            pods insecure
        }
        cache 30
        reload
    }
