import { basename } from "node:path/posix";
import type { Site } from "../../../../config/site";
import type { Finding } from "../../../../lib/finding";
import { FIREWALLD, RULE_LOADERS } from "../../../survey/machine/wanted";
import { type SurveyedHost, warn } from "../catalog";

const CILIUM_OVERRIDE = "99-zzz-override_cilium.conf";
const REACHES_PODS = /^net\.ipv4\.conf\.(\*|all|lxc.*|cilium.*)\.rp_filter$/;

/** Ways in which a host drops pods' packets. None is sure to, so all are warnings. */
export function checkFiltering(site: Site, host: SurveyedHost): Finding[] {
  return [
    ...forwardPolicy(site, host),
    ...firewall(site, host),
    ...loadedRules(host),
    ...(site.cilium.enabled ? rpFilter(host) : []),
  ];
}

function forwardPolicy(site: Site, host: SurveyedHost): Finding[] {
  const { forwardDrops, programs, ufwEnabled } = host.machine;
  const hasDocker = programs.some(({ name }) => name === "dockerd");
  return forwardDrops
    .filter(({ owner }) => !(owner === "ufw" && ufwEnabled && site.os.firewall === "disable"))
    .flatMap(({ where, owner = hasDocker ? "Docker" : "an earlier Docker or a firewall script" }) =>
      warn("forward-policy", host, {
        found: `The FORWARD chain drops what no rule lets through in ${where}, probably set by ${owner}.`,
        why: "Nodes look healthy while pod or NodePort traffic between them may be dropped.",
        remedy:
          "Make it end in ACCEPT, also where it is restored at boot, or test pod traffic across nodes afterwards.",
      }),
    );
}

function firewall(site: Site, host: SurveyedHost): Finding[] {
  const { ufwEnabled, units } = host.machine;
  if (site.os.firewall !== "keep" || !(ufwEnabled || units[FIREWALLD]?.active)) return [];
  return warn("firewall", host, {
    found: `${ufwEnabled ? "ufw" : "firewalld"} is on, and os.firewall is keep.`,
    why: "Its rules are not managed, and by default they block the API, etcd, kubelet and Cilium.",
    remedy: "Allow all traffic from the node and pod ranges, or set os.firewall to disable.",
  });
}

function loadedRules(host: SurveyedHost): Finding[] {
  return RULE_LOADERS.filter((unit) => host.machine.units[unit]?.active).flatMap((unit) =>
    warn("firewall", host, {
      found: `${unit} has loaded a packet filter, which os.firewall does not turn off.`,
      why: "The usual rules let in only SSH, so the node could not join.",
      remedy: `Allow all traffic from the node and pod ranges, or run \`systemctl disable --now ${unit}\`.`,
    }),
  );
}

function rpFilter(host: SurveyedHost): Finding[] {
  const { rpFilterSettings, rpFilterOn, interfaces } = host.machine;
  const later = rpFilterSettings
    .filter(({ file, key }) => basename(file) > CILIUM_OVERRIDE && REACHES_PODS.test(key))
    .sort((a, b) => Number(basename(a.file) > basename(b.file)) - Number(basename(a.file) < basename(b.file)));
  const winners = [...new Map(later.map((setting) => [setting.key, setting])).values()].filter(
    ({ value }) => value !== "0",
  );
  const why = "With reverse-path filtering on its interface, a pod reaches nothing off the node.";
  if (winners.length > 0) {
    return winners.flatMap(({ file, key, value }) =>
      warn("rp-filter", host, {
        found: `${file} sets ${key} = ${value}, and wins over Cilium's ${CILIUM_OVERRIDE}.`,
        why,
        remedy: "Rename the file so that it sorts before Cilium's, or remove that line.",
      }),
    );
  }
  if (rpFilterOn.length === 0 || !interfaces.some(({ name }) => name === "cilium_host")) return [];
  return warn("rp-filter", host, {
    found: `rp_filter is on for ${rpFilterOn.slice(0, 5).join(", ")}, although Cilium turned it off.`,
    why,
    remedy: "Look for it in /etc/sysctl.conf and in tuned's profile, and restart Cilium's pod on this node.",
  });
}
