import { z } from "zod";
import * as is from "../../schema/formats";
import { isWholeKey } from "../../schema/nodes";

/** Short enough for the prefixes and suffixes that Kubernetes, Helm and we add to it. */
export const appName = is.text(
  "[a-z0-9](?:[-a-z0-9]{0,38}[a-z0-9])?",
  "write up to 40 lower-case letters, digits and dashes, with a letter or digit at each end.",
);

const PATH_PART = "[a-z0-9]+(?:[-_.]+[a-z0-9]+)*";
const TAG = ":\\w[-\\w.]{0,127}";
const DIGEST = "@sha256:[0-9a-f]{64}";

export const image = is.text(
  `(?:[a-z0-9][-a-z0-9.]*(?::[0-9]{1,5})?/)?${PATH_PART}(?:/${PATH_PART})*(?:${TAG}|${DIGEST}|${TAG}${DIGEST})`,
  "write an image with its tag or digest, such as nvcr.io/nvidia/pytorch:26.08-py3.",
);

export const chartVersion = is.version(
  "write the chart's full version, spelt as in its archive's name, such as 1.2.0.",
);

export function cores(most: number): z.ZodNumber {
  const error = "write a number of cores such as 8 or 0.5, without quotes.";
  return z.number({ error }).min(0.001, { error }).max(most, { error });
}

export const size = is.text("[1-9][0-9]{0,6}(?:Mi|Gi|Ti)", "write a whole number with Mi, Gi or Ti, such as 32Gi.");

export const absolutePath = is.text(
  "(?:/\\w[-\\w.]*)+",
  "write an absolute path of letters, digits and `_.-`, with no slash at its end.",
);

const KEY_TYPE = "(?:ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(?:256|384|521)|sk-[-a-z0-9]+@openssh\\.com)";

export const publicKey: z.ZodString = is
  .text(
    `\\s*${KEY_TYPE} +[A-Za-z0-9+/]+={0,2}(?: [^\\x00-\\x1f\\x7f]*)?\\s*`,
    "write one line of a .pub file, such as ~/.ssh/id_ed25519.pub: the type, a space and the key.",
  )
  .overwrite((line) => line.trim().replace(/ +/g, " "))
  .refine(isWholeKey, { error: "the key is cut short or is not of the type before it. Copy the whole line again." });
