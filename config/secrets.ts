/** Top-level keys that are read apart from `Site`, with the variable that stands in for each in the CLI. */
export const SECRET_KEYS = {
  sshPrivateKey: "GPUPLANE_SSH_PRIVATE_KEY",
  sshPrivateKeyPassphrase: "GPUPLANE_SSH_PRIVATE_KEY_PASSPHRASE",
  sudoPassword: "GPUPLANE_SUDO_PASSWORD",
  rootCaCertificate: "GPUPLANE_ROOT_CA_CERTIFICATE",
  rootCaKey: "GPUPLANE_ROOT_CA_KEY",
  intermediateCaCertificate: "GPUPLANE_INTERMEDIATE_CA_CERTIFICATE",
  intermediateCaKey: "GPUPLANE_INTERMEDIATE_CA_KEY",
  nextRootCaCertificate: "GPUPLANE_NEXT_ROOT_CA_CERTIFICATE",
  previousRootCaCertificate: "GPUPLANE_PREVIOUS_ROOT_CA_CERTIFICATE",
  mirrorPassword: "GPUPLANE_MIRROR_PASSWORD",
  backupPassphrase: "GPUPLANE_BACKUP_PASSPHRASE",
  backupKey: "GPUPLANE_BACKUP_KEY",
} as const;

export type SecretKey = keyof typeof SECRET_KEYS;
/** Of a `secure:` value inside a section. It is also the variable's name in a script. */
export type SecureKey = `secure_${string}`;
export type Secrets = Readonly<Partial<Record<SecretKey | SecureKey, string>>>;

export const TAKE_SECRETS = `Only these take secrets: ${Object.keys(SECRET_KEYS).join(", ")}, a registry's password, and fields of an add-on's values and manifests.`;

export function collectSecrets(read: (key: SecretKey) => string | undefined): Secrets {
  const keys = Object.keys(SECRET_KEYS) as SecretKey[];
  return Object.fromEntries(keys.map((key) => [key, read(key)]).filter(([, value]) => value)) as Secrets;
}
