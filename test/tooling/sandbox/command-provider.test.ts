import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect } from "node:net";
import { type Connection, Server, utils } from "ssh2";
import { remoteCommand } from "../../../sandbox/stand-ins/providers/command/remote-command";
import { isSecret, secret, UNKNOWN, validate } from "../../../sandbox/stand-ins/providers/properties";

function newKey() {
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const pem = privateKey.export({ format: "pem", type: "sec1" }).toString();
  const parsed = utils.parseKey(pem);
  if (parsed instanceof Error) throw parsed;
  return { pem, blob: parsed.getPublicSSH(), line: `${parsed.type} ${parsed.getPublicSSH().toString("base64")}` };
}

const [hostKey, clientKey, otherKey] = [newKey(), newKey(), newKey()];
const clients: Connection[] = [];
let commands: string[];
let tunnels: number;

/** Echoes stdin, and does what the command's one word says. */
const server = new Server({ hostKeys: [hostKey.pem] }, (client) => {
  clients.push(client.on("error", () => undefined));
  client.on("authentication", (attempt) =>
    attempt.method === "publickey" && attempt.key.data.equals(clientKey.blob) ? attempt.accept() : attempt.reject(),
  );
  client.on("tcpip", (accept) => {
    tunnels++;
    const channel = accept();
    const socket = connect(port(), "127.0.0.1").on("error", () => undefined);
    client.on("close", () => socket.destroy());
    channel.pipe(socket).pipe(channel);
  });
  client.on("session", (openSession) =>
    openSession().on("exec", (accept, _reject, { command }) => {
      commands.push(command);
      const channel = accept();
      channel.on("data", (chunk: Buffer) => channel.write(chunk));
      channel.on("end", () => {
        if (command === "drop") return void client.end();
        channel.stderr.write("complaint\n", () => {
          channel.exit(command === "fail" ? 3 : 0);
          channel.end();
        });
      });
    }),
  );
});
const port = () => (server.address() as AddressInfo).port;

const step = {
  name: "step",
  preview: false,
  cancelled: new AbortController().signal,
  status: jest.fn(),
  warn: jest.fn(),
};
const endpoint = (changes = {}) => ({
  host: "127.0.0.1",
  port: port(),
  privateKey: clientKey.pem,
  hostKey: hostKey.line,
  dialErrorLimit: 1,
  ...changes,
});
const create = (inputs: object, connection = {}) =>
  remoteCommand.create({ connection: secret(endpoint(connection)), create: "ok", ...inputs }, step);

beforeAll(() => once(server.listen(0, "127.0.0.1"), "listening"));
beforeEach(() => {
  delete process.env.SSH_AUTH_SOCK;
  [commands, tunnels] = [[], 0];
  jest.clearAllMocks();
});
afterAll(() => {
  for (const client of clients) client.end();
  server.close();
});

test("a secret stdin stays secret, and its echo on stdout does not", async () => {
  const state = await create({ stdin: secret("hush\n"), logging: "stderr" });
  expect(state).toMatchObject({ stdin: secret("hush\n"), stdout: "hush", stderr: "complaint" });
  expect(isSecret(state.connection)).toBe(true);
  expect(step.status.mock.calls).toEqual([["complaint"]]);
});

test("a failure shows the command and all output, whatever logging says", async () => {
  await expect(create({ create: "fail", stdin: "out\n", logging: "none" })).rejects.toThrow(
    'Process exited with status 3: running "fail":\nout\ncomplaint\n',
  );
});

test("a dropped connection fails the step, without a second try", async () => {
  await expect(create({ create: "drop" })).rejects.toThrow("without exit status");
  expect(commands).toEqual(["drop"]);
});

test.each([
  ["a wrong host key", () => ({ hostKey: otherKey.line }), /after 1 failed attempts.*host key mismatch/],
  ["a fingerprint for a host key", () => ({ hostKey: "SHA256:abc" }), /failed to parse host key/],
  ["a refused key", () => ({ privateKey: otherKey.pem }), /after 1 failed attempts.*authentication/],
  ["a stale agent socket beside a good key", () => ({ agentSocketPath: `${__dirname}/no-agent` }), /ENOENT/],
  ["a bastion with a wrong host key", () => ({ proxy: endpoint({ hostKey: otherKey.line }) }), /proxy: .*mismatch/],
])("%s runs nothing", async (_name, connection, message) => {
  await expect(create({}, connection())).rejects.toThrow(message);
  expect(commands).toEqual([]);
});

test("a bastion carries the connection", async () => {
  await create({}, { proxy: endpoint() });
  expect([tunnels, commands]).toEqual([1, ["ok"]]);
});

test("a variable that sshd would refuse and an overlong logged line fail the step", async () => {
  await expect(create({ environment: { TOKEN: "x" } })).rejects.toThrow('environment variable "TOKEN"');
  await expect(create({ stdin: `${"x".repeat(70_000)}\n` })).rejects.toThrow("64 KiB");
});

test("an update falls back on create, and delete runs the saved script", async () => {
  const inputs = { connection: secret(endpoint()), create: "again", delete: "remove" };
  const updated = await remoteCommand.update(inputs, await create({}), step);
  await remoteCommand.update({ ...inputs, update: "change" }, updated, step);
  await remoteCommand.delete!(updated, step);
  expect(commands).toEqual(["ok", "again", "change", "remove"]);
  expect(step.warn).toHaveBeenCalledWith(expect.stringContaining("PULUMI_COMMAND_STDERR"));
});

test("a preview connects nowhere and knows no output", async () => {
  const state = await remoteCommand.update({ connection: UNKNOWN, create: "ok" }, {}, { ...step, preview: true });
  expect([state.stdout, commands]).toEqual([UNKNOWN, []]);
});

test("triggers replace, and everything else updates", () => {
  const olds = { connection: secret({ host: "a" }), create: "same", triggers: [1] };
  expect(remoteCommand.diff(olds, olds, {}, [])).toEqual([]);
  expect(
    remoteCommand.diff(olds, { ...olds, connection: secret({ host: "b" }), triggers: [2], delete: "x" }, {}, []),
  ).toEqual([
    { key: "connection", replaces: false },
    { key: "triggers", replaces: true },
    { key: "delete", replaces: false },
  ]);
});

test("an unknown key is refused, and a value that is not known yet is not", () => {
  const failures = (connection: unknown) =>
    validate(remoteCommand.inputs, { connection }).map(({ property }) => property);
  expect(failures(secret({ host: "a", address: "a" }))).toEqual(["connection"]);
  expect(failures(secret({ host: "a", port: UNKNOWN }))).toEqual([]);
  expect(failures(secret(UNKNOWN))).toEqual([]);
});

test("an ignored input that is secret only in the outputs is a change", () => {
  const olds = { stdin: "script" };
  expect(remoteCommand.diff(olds, olds, olds, ["stdin"])).toEqual([]);
  expect(remoteCommand.diff(olds, olds, { stdin: secret("script") }, ["stdin"])).toEqual([
    { key: "stdin", replaces: false },
  ]);
});
