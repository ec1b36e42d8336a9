# Laid over the real chart's defaults.
image: { tag: v1.20.1 }
operator:
  image: { tag: v1.20.1 }
  # The stand-in agent makes no CiliumEndpoints, so the operator would delete CoreDNS's pods for ever.
  unmanagedPodWatcher: { restart: false }
hubble: { relay: { image: { tag: v1.20.1 } } }
certgen: { image: { tag: v0.4.8, useDigest: false } }
envoy: { image: { tag: v1.37.0, useDigest: false } }
