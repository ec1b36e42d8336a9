export { formatFindings, isRefusal } from "./format";
export { checkHosts } from "./host";
export type { SurveyedHost } from "./host/host";
export { applyWaivers } from "./waivers";
