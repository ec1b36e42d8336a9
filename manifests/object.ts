/** `DIGEST.REVISION`, on each object. Where it differs from the stack's, somebody else has applied or restored it. */
export const APPLIED_LABEL = "gpuplane.io/applied";

export interface KubernetesObject {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: {
    readonly name: string;
    readonly namespace?: string;
    readonly labels?: Readonly<Record<string, string>>;
    readonly annotations?: Readonly<Record<string, string>>;
  };
  readonly spec?: Readonly<Record<string, unknown>>;
  /** These four are for the kinds that have no `spec`. */
  readonly specs?: readonly object[];
  readonly roleRef?: object;
  readonly subjects?: readonly object[];
  readonly rules?: readonly object[];
  readonly data?: Readonly<Record<string, string>>;
}
