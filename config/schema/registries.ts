import { z } from "zod";
import * as is from "./formats";
import { certificates, registryName, username } from "./mirror";

const ENCRYPTED = { error: "it must be encrypted: pulumi config set --secret --path 'registries[N].password'" };

const registry = is.section({
  name: registryName.describe("As an image's name begins, with the port unless that is 443. It must speak HTTPS."),
  address: is.address.optional().describe("Needed when no DNS resolves its name."),
  caCertificate: certificates
    .optional()
    .describe("The CA that signed its certificate, in PEM. It is trusted for this registry alone."),
  username: username.optional().describe("Nodes pull as this user, for every namespace's pods."),
  password: z
    .strictObject({ secure: z.string(ENCRYPTED) }, ENCRYPTED)
    .readonly()
    .optional()
    .describe("A secret: `pulumi config set --secret --path 'registries[0].password'`."),
});

export type PrivateRegistry = z.output<typeof registry>;

export const registries = is
  .list(registry)
  .default([])
  .describe("Private registries, which nodes reach without the mirror.");
