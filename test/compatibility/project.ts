import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { create } from "tar";
import { stringify } from "yaml";
import { CACHE_FOLDER } from "../../mirror/files/cache";
import { chartFiles } from "../../mirror/inventory/files";
import { paths, stackName } from "../../sandbox/paths";
import { stackEnvironment } from "../../sandbox/stack/environment";
import { run } from "../../sandbox/support/process";
import { FILES, nameOf, type Release, type State } from "./releases";

const ISOLATED = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"] as const;
/** Hidden files, and what belongs to a stack of the checkout's own. */
const NOT_CODE = /^\.|^Pulumi\..+\.yaml$|\.lock\.json$/;
const HARMLESS = new Set(["same", "update", "create", "read"]);

/** Today's code with a release's stack file, a backend of its own and no network. */
export class Project {
  private readonly folder = fs.mkdtempSync(join(tmpdir(), "gpuplane-compatibility-"));
  private secretsProvider: unknown;

  constructor(private readonly release: Release) {}

  async create() {
    for (const entry of fs.readdirSync(paths.project, { withFileTypes: true })) {
      if (NOT_CODE.test(entry.name)) continue;
      const place = entry.isFile() ? fs.copyFileSync : fs.symlinkSync;
      place(join(paths.project, entry.name), join(this.folder, entry.name));
    }
    fs.writeFileSync(join(this.folder, `Pulumi.${stackName}.yaml`), this.release.text(FILES.stack));
    for (const { path } of chartFiles(this.release.site())) this.writeEmptyChart(join(this.folder, CACHE_FOLDER, path));
    await this.pulumi("stack", "init", stackName);
    const salt = /^encryptionsalt: (.*)$/m.exec(fs.readFileSync(join(this.folder, `Pulumi.${stackName}.yaml`), "utf8"));
    this.secretsProvider = { type: "passphrase", state: { salt: salt![1] } };
  }

  remove() {
    fs.rmSync(this.folder, { recursive: true });
  }

  async load(state: State) {
    const file = join(this.folder, "imported.json");
    const deployment = { ...state.deployment, secrets_providers: this.secretsProvider };
    fs.writeFileSync(file, JSON.stringify({ ...state, deployment }));
    await this.pulumi("stack", "import", "--file", file);
  }

  /** What a preview would delete or replace, as `delete NAME` and `replace NAME`, and how many resources it judged. */
  async preview(...flags: string[]) {
    const { steps } = JSON.parse(await this.pulumi("preview", "--json", "--show-sames", ...flags));
    const losses = (steps as { op: string; urn: string }[])
      .filter(({ op }) => !HARMLESS.has(op))
      .map(({ op, urn }) => `${op.includes("replace") ? "replace" : op} ${nameOf(urn)}`);
    return { losses: [...new Set(losses)].sort(), judged: steps.length as number };
  }

  /** The provider opens each chart, but only a release's name and namespace can force its replacement. */
  private writeEmptyChart(file: string) {
    const [, name, version] = /^(.+?)-(v?\d+\.\d.*)\.tgz$/.exec(basename(file))!;
    const cwd = dirname(file);
    fs.mkdirSync(join(cwd, name), { recursive: true });
    fs.writeFileSync(join(cwd, name, "Chart.yaml"), stringify({ apiVersion: "v2", name, version }));
    create({ file, cwd, gzip: true, sync: true }, [name]);
  }

  private pulumi(...args: string[]) {
    const { folder } = this;
    const place = { name: stackName, project: folder, backend: folder, workshop: folder };
    const env = { ...stackEnvironment({ ...place, kubeconfig: join(folder, "kubeconfig") }), GPUPLANE_OFFLINE: "1" };
    return run([...ISOLATED, "pulumi", "--non-interactive", ...args], {
      cwd: folder,
      env: { ...env, PULUMI_SKIP_CHECKPOINTS: "true" },
    });
  }
}
