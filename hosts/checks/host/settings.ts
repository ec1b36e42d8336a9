// What the stack file's free-form settings ask of a host.
import type { Site } from "../../../config/site";
import { plainSysctl } from "../../../config/sysctls";
import type { Finding } from "../../../lib/finding";
import { namedFiles } from "../../survey/machine/named-files";
import { moduleOfSysctl } from "../../survey/machine/wanted";
import { refuse, type SurveyedHost } from "./catalog";

export function checkSettings(site: Site, host: SurveyedHost): Finding[] {
  return [...sysctls(host), ...files(site, host)];
}

function sysctls(host: SurveyedHost): Finding[] {
  const { missingSysctls, modules, kernel } = host.machine;
  const missing = missingSysctls.flatMap((name) => {
    const module = moduleOfSysctl(plainSysctl(name));
    if (module && modules[module] === "available") return [];
    return [module && modules[module] === "missing" ? `${name} (modprobe finds no ${module})` : name];
  });
  if (missing.length === 0) return [];
  return refuse("sysctls", host, {
    found: `os.sysctls names ${missing.join(", ")}, which kernel ${kernel} lacks.`,
    why: "The host's preparation would stop half-way.",
    remedy: "Correct or remove the name, load its module, or write it as -name to skip it where it is missing.",
  });
}

function files(site: Site, host: SurveyedHost): Finding[] {
  return namedFiles(site, host.node)
    .filter(({ path }) => host.machine.missingFiles.includes(path))
    .flatMap(({ key, path }) =>
      refuse("named-files", host, {
        found: `${key} names ${path}, which is not a file on the host.`,
        why: "The program that reads it would not start.",
        remedy: "Put the file there, or correct the path.",
      }),
    );
}
