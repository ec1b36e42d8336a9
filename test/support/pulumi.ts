import * as pulumi from "@pulumi/pulumi";
import type { RegisterResourceRequest } from "@pulumi/pulumi/proto/resource_pb";
import { MockMonitor } from "@pulumi/pulumi/runtime/mocks";
import { getStore } from "@pulumi/pulumi/runtime/state";
import { valueAt } from "../../lib/merge";
import { authority } from "./authorities";

const { specialSigKey, specialSecretSig } = pulumi.runtime;

function mapSecrets(value: unknown, show: (plain: unknown) => unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => mapSecrets(item, show));
  const fields = value as Record<string, unknown>;
  if (fields[specialSigKey] === specialSecretSig) return show(mapSecrets(fields.value, show));
  return Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, mapSecrets(field, show)]));
}

/** What the program asked the engine for. The mocks' own interface shows no edges and no options. */
function declared(request: RegisterResourceRequest, urn: string) {
  const [type, name] = [request.getType(), request.getName()];
  const raw = request.getObject()?.toJavaScript();
  const inputs = mapSecrets(raw, (plain) => plain) as Record<string, unknown>;
  const kind = type.split(":").at(-1);
  const provider = request.getProvider().replace(/::[^:]*$/, "");
  return {
    urn,
    type,
    name,
    provider,
    inputs,
    /** A step's name, or `Kind/name`. */
    id: kind === "Command" ? name : `${kind}/${name}`,
    custom: request.getCustom(),
    parent: request.getParent(),
    dependencies: [...request.getDependenciesList(), ...(provider ? [provider] : [])],
    /** The inputs as the state and a diff show them. */
    shown: mapSecrets(raw, () => "[secret]") as Record<string, unknown>,
    input: (...path: string[]) => valueAt(inputs, path),
    protect: request.getProtect(),
    retainOnDelete: request.getRetainondelete(),
    deletedWith: request.getDeletedwith(),
    importId: request.getImportid(),
    aliases: request.getAliasurnsList(),
    ignoreChanges: request.getIgnorechangesList(),
    secretOutputs: request.getAdditionalsecretoutputsList(),
  };
}

export type Declared = ReturnType<typeof declared>;

export class Graph {
  private readonly byUrn: Map<string, Declared>;
  readonly custom: Declared[];
  readonly steps: Declared[];

  constructor(readonly all: Declared[]) {
    this.byUrn = new Map(all.map((resource) => [resource.urn, resource]));
    this.custom = all.filter((resource) => resource.custom);
    this.steps = all.filter((resource) => resource.type === "command:remote:Command");
  }

  has(id: string) {
    return this.all.some((resource) => resource.id === id);
  }

  get(id: string) {
    const found = this.all.filter((resource) => resource.id === id);
    if (found.length !== 1) throw new Error(`${found.length} resources are called ${id}.`);
    return found[0]!;
  }

  /** The name of the component that holds a resource; its own name if that is the cluster. */
  groupOf(resource: Declared) {
    const parent = this.byUrn.get(resource.parent)!;
    return parent.type === "gpuplane:index:GpuCluster" ? resource.name : parent.name;
  }

  /** Everything that must be done before it, however indirectly. */
  upstream(resource: Declared) {
    const urns = new Set(resource.dependencies);
    for (const urn of urns) this.byUrn.get(urn)!.dependencies.forEach((next) => urns.add(next));
    return this.custom.filter(({ urn }) => urns.has(urn));
  }

  before(id: string) {
    return this.upstream(this.get(id)).map((resource) => resource.id);
  }

  /** What `pulumi destroy` could delete before the guard stops it. A parent goes only after its children. */
  unguarded() {
    const guard = this.get("Guard/guard");
    const held = new Set([guard, ...this.upstream(guard)].map(({ urn }) => urn));
    for (const urn of held) held.add(this.byUrn.get(urn)?.parent ?? urn);
    const holdsSomething = ({ custom, inputs }: Declared) => custom || Object.keys(inputs).length > 0;
    return this.all.filter((each) => !held.has(each.urn) && holdsSomething(each)).map(({ id }) => id);
  }
}

export const madeRoot = authority("made by the provider");

const printed = (result: string) => `Welcome to a noisy shell\n${result && `\n--- gpuplane result\n${result}`}`;

async function resultsOf({ type, name }: pulumi.runtime.MockResourceArgs, stdout: Record<string, string>) {
  if (type.endsWith(":Command"))
    return { stdout: printed(stdout[name] ?? (/ticket$|^kubeconfig$/.test(name) ? `result-of-${name}\n` : "")) };
  if (type.endsWith(":PrivateKey")) return { privateKeyPem: `result-of-${name}`, publicKeyPem: "a public key" };
  if (type.endsWith(":RandomPassword")) return { result: `result-of-${name}` };
  if (type.endsWith(":SelfSignedCert")) return { certPem: (await madeRoot).certificate };
  if (type.endsWith(":CertRequest")) return { certRequestPem: "a request" };
  return type.endsWith(":LocallySignedCert") ? { certPem: "a signed intermediate" } : {};
}

/** Runs a program against mocks that, like the engine, make a result secret only where the resource asks for it. */
export async function runProgram<T>(
  program: () => T | Promise<T>,
  { preview = false, stdout = {} }: { preview?: boolean; stdout?: Record<string, string> } = {},
) {
  const all: Declared[] = [];
  const register = MockMonitor.prototype.registerResource;
  const spy = jest.spyOn(MockMonitor.prototype, "registerResource").mockImplementation(function (
    this: MockMonitor,
    request,
    done,
  ) {
    all.push(declared(request, this.newUrn(request.getParent(), request.getType(), request.getName())));
    return register.call(this, request, done);
  });
  const newResource = async (args: pulumi.runtime.MockResourceArgs) => {
    const { secretOutputs } = all.findLast(({ type, name }) => type === args.type && name === args.name)!;
    const results = preview ? {} : await resultsOf(args, stdout);
    const state = Object.entries(results).map(([key, value]) => [
      key,
      secretOutputs.includes(key) ? pulumi.secret(value) : value,
    ]);
    return { id: `${args.name}-id`, state: Object.fromEntries(state) };
  };
  // Pulumi takes a stack trace for every promise, and mapping those to their sources would be most of the run.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    await pulumi.runtime.setMocks({ newResource, call: () => ({}) }, "gpuplane", "lab", preview, "organization");
    // The SDK then works out each alias's URN, inherited ones too.
    getStore().supportsAliasSpecs = false;
    const result = await program();
    await pulumi.runtime.disconnect();
    return { graph: new Graph(all), result };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
    spy.mockRestore();
  }
}

export function valueOf<T>(output: pulumi.Output<T>) {
  return new Promise<T>((resolve) => output.apply(resolve));
}
