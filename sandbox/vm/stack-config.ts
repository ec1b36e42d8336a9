import { CILIUM_VERSION } from "../programs/go";
import { type StackConfig, type StackSettings, siteConfig } from "../stack/config";
import { CILIUM_STAND_INS } from "../stand-ins/cluster/build";
import { guestTopology } from "../topology";

/** Under emulation the API may take half a minute to answer, and whoever holds a usual lease gives up and restarts. */
const LEASE = { duration: "300s", renewDeadline: "240s", retryPeriod: "20s" };
const PATIENT_LEADER = {
  "leader-elect-lease-duration": LEASE.duration,
  "leader-elect-renew-deadline": LEASE.renewDeadline,
  "leader-elect-retry-period": LEASE.retryPeriod,
};

/** One machine without cards. Of Cilium's values, only images and time limits differ from a real site's. */
export function guestStackConfig(settings: StackSettings): StackConfig {
  const site = siteConfig(settings, [guestTopology.node]);
  return {
    ...site,
    "gpuplane:cluster": {
      ...site["gpuplane:cluster"],
      apiLeaseSeconds: 120,
      layerTimeoutSeconds: 2400,
      controllerManagerArgs: PATIENT_LEADER,
      schedulerArgs: PATIENT_LEADER,
    },
    "gpuplane:network": { ...site["gpuplane:network"], ntpServers: [guestTopology.timeServer] },
    "gpuplane:versions": { ...settings.versions, cilium: CILIUM_VERSION },
    "gpuplane:cilium": {
      values: {
        certgen: { image: { override: CILIUM_STAND_INS.certgen } },
        envoy: { image: { override: CILIUM_STAND_INS.envoy } },
        l2announcements: { leaseDuration: "60s", leaseRenewDeadline: "40s", leaseRetryPeriod: "5s" },
        operator: {
          extraArgs: [
            `--leader-election-lease-duration=${LEASE.duration}`,
            `--leader-election-renew-deadline=${LEASE.renewDeadline}`,
            `--leader-election-retry-period=${LEASE.retryPeriod}`,
          ],
        },
      },
    },
    "gpuplane:certManager": { enabled: false },
    "gpuplane:networkOperator": { enabled: false },
  };
}
