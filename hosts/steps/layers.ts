import type { ReleaseName } from "../../config/apps/names";
import { gzipSync } from "fflate";
import { CA_SECRET } from "../../config/issuer";
import { NAMESPACES, RELEASES } from "../../config/layers";
import { clusterStep } from "./cluster";
import { DOWNLOAD_SECRETS } from "./mirror";
import type { Step } from "./step";

export type { ReleaseName };

export function helmRecordsStep(appReleases: readonly ReleaseName[]): Step {
  return clusterStep("helm-records", "helm-records", {
    RELEASES: [...Object.values(RELEASES), ...appReleases].map(({ namespace, name }) => `${namespace} ${name}`),
  });
}

export interface ChartCrd {
  readonly file: string;
  readonly text: string;
}

/** Compressed, since they are long and bash reads its input byte by byte. */
export function chartCrdsStep(release: string, crds: readonly ChartCrd[]): Step {
  const packed = (text: string): string => Buffer.from(gzipSync(Buffer.from(text), { mtime: 0 })).toString("base64");
  return {
    ...clusterStep(`${release}-crds`, "chart-crds", { RELEASE: release }),
    bulk: { parameters: { CRDS: crds.map(({ file, text }) => `${file} ${packed(text)}`) } },
  };
}

export function gatewayApiStep(downloads: Step["parameters"]): Step {
  const step = clusterStep("gateway-api", "gateway-api", downloads);
  return { ...step, secrets: DOWNLOAD_SECRETS };
}

export const ISSUER_KEY_STEP: Step = clusterStep("issuer-key", "issuer-key", {
  CA_NAMESPACE: CA_SECRET.namespace,
  CA_SECRET: CA_SECRET.name,
});

export const HUBBLE_CA_SECRET = "cilium-ca";

export const HUBBLE_CA_STEP: Step = clusterStep("hubble-ca", "hubble-ca", {
  NAMESPACE: NAMESPACES.cilium,
  CA_SECRET: HUBBLE_CA_SECRET,
});

/** `releases` are `namespace/name`. */
export function deleteHooksStep(releases: readonly string[], seconds: number): Step {
  return clusterStep("delete-hooks", "delete-hooks", { RELEASES: releases, HOOK_SECONDS: seconds });
}
