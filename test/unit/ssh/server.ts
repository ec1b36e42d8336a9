import { spawn } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { type ParsedKey, Server, type ServerChannel, utils } from "ssh2";

export interface KeyPair {
  private: string;
  public: string;
}

export function ed25519(options: { passphrase: string; cipher: string; rounds: number } | object = {}): KeyPair {
  // ssh2 now and then makes a key that it cannot read back.
  for (;;) {
    const pair = utils.generateKeyPairSync("ed25519", options);
    if (!(utils.parseKey(pair.public) instanceof Error)) return { ...pair, public: pair.public.trim() };
  }
}

export function rsa(): KeyPair {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const pem = privateKey.export({ type: "pkcs1", format: "pem" }).toString();
  return { private: pem, public: `ssh-rsa ${(utils.parseKey(pem) as ParsedKey).getPublicSSH().toString("base64")}` };
}

export interface Options {
  hostKeys: KeyPair[];
  authorized: KeyPair[];
  /** What the login shell runs before the command. */
  startUp?: string;
  path?: string;
  /** How many connections are dropped before the handshake. */
  drop?: number;
  hangUpOnCommand?: boolean;
}

/** An SSH server on loopback that runs commands with a real bash, and forwards like a bastion. */
export async function startServer(options: Options) {
  const seen = { logins: 0, commands: [] as string[] };
  const sockets = new Set<Socket>();

  function run(command: string, channel: ServerChannel) {
    const env = { PATH: options.path ?? process.env.PATH, https_proxy: "http://127.0.0.1:1", LANG: "zh_CN.UTF-8" };
    const shell = spawn("/bin/bash", ["--norc", "-c", `${options.startUp ?? ""}\n${command}`], { env });
    channel.pipe(shell.stdin.on("error", () => undefined));
    shell.stdout.pipe(channel, { end: false });
    shell.stderr.pipe(channel.stderr, { end: false });
    shell.on("close", (status) => {
      channel.exit(status ?? 1);
      channel.end();
    });
  }

  const hostKeys = options.hostKeys.map((key) => key.private);
  const ssh = new Server({ hostKeys, banner: "Authorised use only" }, (client) => {
    client.on("error", () => undefined);
    client.on("authentication", (context) => {
      const offered = context.method === "publickey" && context.key.data.toString("base64");
      if (options.authorized.some((key) => key.public.split(" ")[1] === offered)) context.accept();
      else context.reject(["publickey"]);
    });
    client.on("ready", () => seen.logins++);
    client.on("session", (accept) =>
      accept().on("exec", (start, _, { command }) => {
        seen.commands.push(command);
        const channel = start();
        if (options.hangUpOnCommand) sockets.forEach((socket) => socket.end());
        else run(command, channel);
      }),
    );
    client.on("tcpip", (accept, reject, { destPort }) => {
      const onward = connect(destPort, "127.0.0.1", () => onward.pipe(accept()).pipe(onward)).on("error", reject);
      sockets.add(onward);
    });
  });

  let toDrop = options.drop ?? 0;
  const listener = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    if (toDrop-- > 0) socket.destroy();
    else ssh.injectSocket(socket);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    sockets.forEach((socket) => socket.destroy());
    return new Promise((resolve) => listener.close(resolve));
  };
  return { port: (listener.address() as AddressInfo).port, seen, close };
}
