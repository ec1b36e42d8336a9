import { z } from "zod";

const endpoint = z.strictObject({
  host: z.string(),
  port: z.number().default(22),
  user: z.string().default("root"),
  password: z.string().optional(),
  privateKey: z.string().optional(),
  privateKeyPassword: z.string().optional(),
  agentSocketPath: z.string().optional(),
  hostKey: z.string().optional(),
  dialErrorLimit: z.int().default(10),
  perDialTimeout: z.int().default(15),
});

const connection = endpoint.extend({ proxy: endpoint.optional() });

export const commandInputs = z.strictObject({
  connection,
  create: z.string().optional(),
  update: z.string().optional(),
  delete: z.string().optional(),
  stdin: z.string().optional(),
  environment: z.record(z.string(), z.string()).optional(),
  logging: z.enum(["stdout", "stderr", "stdoutAndStderr", "none"]).default("stdoutAndStderr"),
  addPreviousOutputInEnv: z.boolean().default(true),
  triggers: z.array(z.unknown()).optional(),
});

export const commandState = commandInputs.extend({ stdout: z.string().default(""), stderr: z.string().default("") });

export type Endpoint = z.infer<typeof endpoint>;
export type Connection = z.infer<typeof connection>;
export type CommandState = z.infer<typeof commandState>;
