import { rmSync } from "node:fs";
import { join } from "node:path";
import { exec, execOk, paths } from "../../../sandbox/api";

const fileOf = (user) => join(paths.state, `${user}.kubeconfig`);

export function issue(user, ...flags) {
  rmSync(fileOf(user), { force: true });
  return execOk(["gpuplane", "kubeconfig", "--stack", "sandbox", "--user", user, "--out", fileOf(user), ...flags]);
}

/** kubectl with nothing but the kubeconfig that was issued. Each call gives the output, or throws with the refusal. */
export function person(user) {
  const kubectl = async (args, stdin = undefined) => {
    const result = await exec(["kubectl", `--kubeconfig=${fileOf(user)}`, "--request-timeout=120s", ...args], {
      stdin,
    });
    if (result.status !== 0) throw new Error(result.stderr);
    return result.stdout;
  };
  const create = (object, ...flags) => kubectl(["create", "--filename=-", ...flags], JSON.stringify(object));
  const run = async (manifest, seconds = 120) => {
    await create(manifest);
    await kubectl(["wait", "--for=condition=Ready", `--timeout=${seconds}s`, `pod/${manifest.metadata.name}`]);
  };
  return { kubectl, create, run, tryOut: (object) => create(object, "--dry-run=server") };
}
