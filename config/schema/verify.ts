import * as is from "./formats";

/** In the order of the report. */
export const VERIFY_CHECKS = [
  "nodes",
  "etcd",
  "vip-lease",
  "layers",
  "pod-network",
  "pod-signals",
  "dns-service",
  "dns-mirror",
  "dns-outside",
  "load-balancer",
  "gateway-host",
  "gateway-path",
  "gpu-pod",
  "nvidia-smi",
  "cuda",
  "gpu-isolation",
  "hami-sharing",
  "hami-memory-limit",
  "rdma",
  "vip-failover",
] as const;

export type VerifyCheck = (typeof VERIFY_CHECKS)[number];

const waiver = is.text(
  `(?:${VERIFY_CHECKS.join("|")})(?::[-a-z0-9.]+)?`,
  `write \`id\` or \`id:node\`, where the id is one of ${VERIFY_CHECKS.join(", ")}.`,
);

export const verify = is
  .section({
    images: is
      .section({
        busybox: is.imageWithRegistry
          .default("docker.io/library/busybox:1.37.0")
          .describe("Runs on every node. It needs BusyBox's `sh`, `httpd`, `wget` and `nslookup`."),
        gpu: is.imageWithRegistry
          .default("docker.io/library/python:3.13-slim-trixie")
          .describe(
            "Runs on GPU nodes. It needs glibc and `python3`; CUDA and `nvidia-smi` come from the host's driver.",
          ),
      })
      .prefault({})
      .describe("The images of the test pods."),
    waive: is
      .list(waiver)
      .default([])
      .describe("Checks that may be skipped, each as `id` or `id:node`. One that runs and fails still fails the run."),
  })
  .prefault({})
  .describe("What `gpuplane verify` runs.");
