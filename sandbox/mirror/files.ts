import { join } from "node:path";
import { paths } from "../paths";

export const mirrorFiles = {
  catalog: join(paths.mirror, "catalog.json"),
  certificate: join(paths.mirror, "server.pem"),
  key: join(paths.mirror, "server.key"),
  /** A Unix socket reaches across network namespaces, and hosts cannot see it. */
  control: join(paths.mirror, "control.sock"),
  log: join(paths.mirror, "daemon.log"),
} as const;
