import * as pulumi from "@pulumi/pulumi";
import { chartValues } from "../charts-values";
import type { ChartKey } from "../config/layers";
import { offlineOrLost } from "../config/placement";
import type { Secrets } from "../config/secrets";
import type { Site } from "../config/site";
import { controlPlanes } from "../config/topology";
import { type HostAccess, offlineAccess } from "../hosts/ssh/access";
import { labelsAndTaintsStep } from "../hosts/steps/cluster";
import { cacheCharts, cachedChartPath } from "../mirror/charts";
import { bundleDirectory } from "../mirror/layout";
import type { Chart } from "./layers/base/layer";
import { ClusterShell } from "./layers/base/shell";
import { rethrowForUser } from "./program/user-error";

function refuse(message: string): never {
  rethrowForUser(new Error(message));
}

/** The command provider would trust any host for which it is given no key. */
function requireHostKeys({ target, bastion }: HostAccess): void {
  const unknown = [target, bastion].find((endpoint) => endpoint && !endpoint.hostKey);
  if (!unknown) return;
  refuse(
    `No SSH host key is known for ${unknown.address}, so the layers' steps could reach an impostor. ` +
      "Set its `hostKey`, or add it to known_hosts.",
  );
}

/** What the layers need from a kubeadm cluster that gpuplane did not build. It surveys nothing, and sees no drift. */
export class ExistingCluster {
  readonly site: Site;
  /** Runs on the first control plane by name. */
  readonly shell: ClusterShell;
  private readonly secrets: Secrets;

  constructor({ site, secrets = {} }: { readonly site: Site; readonly secrets?: Secrets }) {
    const node = controlPlanes(site)[0] ?? refuse("No control plane is present to run the layers' steps on.");
    const access = offlineAccess(site, node);
    requireHostKeys(access);
    const settings = { readySeconds: site.cluster.layerTimeoutSeconds, offlineOrLost: offlineOrLost(site) };
    this.shell = new ClusterShell({ name: node.name, access, secrets }, settings);
    this.site = site;
    this.secrets = secrets;
  }

  /** Fetches and verifies one chart, and gives it the site's values. An offline preview fetches nothing. */
  async chart(key: ChartKey): Promise<Chart> {
    const { site, secrets } = this;
    const chart = {
      path: cachedChartPath(site, key),
      values:
        chartValues(site)[key] ??
        refuse(`The chart ${key} belongs to a layer that is off in these settings. Switch that layer on.`),
    };
    if (process.env.GPUPLANE_OFFLINE === "1" && pulumi.runtime.isDryRun()) return chart;
    if (bundleDirectory(site.mirror))
      refuse(`The mirror is a folder on the hosts. Give the layer a \`chart\` with the path of your copy of ${key}.`);
    await cacheCharts(site, { password: secrets.mirrorPassword, only: key }).catch(rethrowForUser);
    return chart;
  }

  /** Gives the site's nodes their labels and taints, by which the GPU and RDMA layers select them. */
  markNodes(opts: pulumi.CustomResourceOptions = {}): pulumi.Resource {
    return this.shell.run(labelsAndTaintsStep(this.site), {}, opts);
  }
}
