import { groupBy } from "../../../config/group-by";
import type { Finding } from "../finding";
import { namesOf, nodeInterface, refuse, type SurveyedHost } from "./host";

const IDENTITIES: readonly { field: string; of: (host: SurveyedHost) => string | undefined; remedy: string }[] = [
  {
    field: "/etc/machine-id",
    of: ({ machine }) => machine.machineId,
    remedy:
      "On all but one, run `rm -f /etc/machine-id /var/lib/dbus/machine-id && systemd-machine-id-setup`, and reboot.",
  },
  {
    field: "product_uuid",
    of: ({ machine }) => machine.productUuid,
    remedy: "Give each machine its own SMBIOS UUID, in the hypervisor or the firmware, and start it again.",
  },
  {
    field: "MAC address",
    of: (host) => nodeInterface(host)?.mac?.match(/^(?!(00:){5}00)(\w\w:){5}\w\w$/)?.[0],
    remedy: "Give each interface its own MAC address. A bond or bridge may derive it from a cloned machine-id.",
  },
];

export function checkIdentities(hosts: readonly SurveyedHost[]): Finding[] {
  return IDENTITIES.flatMap(({ field, of, remedy }) =>
    [...groupBy(hosts, of)]
      .filter(([, clones]) => clones.length > 1)
      .flatMap(([value, clones]) =>
        refuse("cloned-identity", clones, {
          found: `${namesOf(clones)} have the same ${field}, ${value}.`,
          why: "They are clones, or one machine listed twice. Kubernetes, DHCP and the network take them for one.",
          remedy,
        }),
      ),
  );
}
