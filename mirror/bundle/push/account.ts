import { type Answer, blockedBy, describeStatus, header } from "../../http/answers";
import { basicAuthorization, type HttpClient } from "../../http/client";
import { transientStatus } from "../../http/retry";

export interface Account {
  readonly http: HttpClient;
  readonly authorization: string | undefined;
}

const USERNAME_VARIABLE = "GPUPLANE_PUSH_USERNAME";
const PASSWORD_VARIABLE = "GPUPLANE_PUSH_PASSWORD";

/** The header for the account that the environment names, if it names one. */
export function pushAuthorization(env: NodeJS.ProcessEnv): string | undefined {
  const [username, password] = [env[USERNAME_VARIABLE], env[PASSWORD_VARIABLE]];
  if (!username && !password) return undefined;
  if (!username || !password) throw new Error(`Set both ${USERNAME_VARIABLE} and ${PASSWORD_VARIABLE}.`);
  return basicAuthorization(username, password);
}

function adviceFor(answer: Answer, setting: string): string {
  if (answer.status === 401) return `Set ${USERNAME_VARIABLE} and ${PASSWORD_VARIABLE} to an account that may upload.`;
  if (answer.status === 403) return `Let the account in ${USERNAME_VARIABLE} read, add and edit in that repository.`;
  if (answer.status === 413) return "Raise the limit on a request's size in the web server in front of the mirror.";
  if (answer.status >= 300 && answer.status < 400) return `Write the URL that it leads to in mirror.url or ${setting}.`;
  if (answer.status >= 500) return "Look at the mirror's log, and at its free space.";
  return `Check that ${setting} names a hosted repository, not a proxy or a group, and that it allows redeploying.`;
}

/** `setting` is the stack file's key for the repository. */
export function requireSuccess(answer: Answer, setting: string): void {
  if (answer.status >= 200 && answer.status < 300) return;
  const message = `${describeStatus(answer)}. ${blockedBy(answer) ?? adviceFor(answer, setting)}`;
  throw transientStatus(answer.status, message, header(answer, "retry-after")) ?? new Error(message);
}
