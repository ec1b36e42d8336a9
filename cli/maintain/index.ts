import { requestOf, type Wishes } from "../../hosts/maintenance/request";
import { Roll } from "../../hosts/maintenance/roll";
import type { StackOptions } from "../project";
import { namesOf, openContext } from "../recovery/context";

export type MaintainFlags = StackOptions & Wishes;

export async function runMaintain(names: readonly string[], flags: MaintainFlags): Promise<void> {
  const { site, remote } = await openContext(flags);
  const done = namesOf(await new Roll(remote, requestOf(site, names, flags)).run());
  console.log(
    flags.abandon
      ? `Abandoned the maintenance of ${done}. When it works again, run \`kubectl uncordon ${done}\`.`
      : `Maintained ${done}.`,
  );
}
