import { bearerChallenge, bearerFrom, tokenUrl } from "../../http/authorization";
import { OCI_MANIFEST } from "../../images/media-types";
import { chartDigest, chartReference } from "../../images/oci-chart";
import { publisherRoot } from "../../layout";
import { withRetries } from "../retry";
import { header, type Publishers, requireFile } from "./publishers";
import type { Source } from "./resume";

/** Where to download a chart that is in a registry, with the token for that. */
export function locateOciChart(publishers: Publishers, chart: string): Promise<Source & { sha256: string }> {
  const { registry, name, tag } = chartReference(chart);
  const root = publisherRoot(registry);
  const url = `${root}/${name}/manifests/${tag}`;
  return withRetries(async () => {
    const headers: Record<string, string> = {};
    let response = await publishers.open(url, { accept: OCI_MANIFEST });
    const challenge = bearerChallenge(header(response, "www-authenticate"));
    if (challenge) {
      const realm = tokenUrl(challenge, root, `repository:${name}:pull`);
      await response.body.dump();
      const granted = await publishers.open(realm.href);
      await requireFile(realm.href, granted);
      headers.authorization = bearerFrom(Buffer.from(await granted.body.text())) ?? "";
      response = await publishers.open(url, { accept: OCI_MANIFEST, ...headers });
    }
    await requireFile(url, response);
    const digest = chartDigest(Buffer.from(await response.body.text()));
    if (!digest) throw new Error(`${chart} is not a Helm chart.`);
    return { url: `${root}/${name}/blobs/${digest}`, headers, sha256: digest.slice("sha256:".length) };
  });
}
