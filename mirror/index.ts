export { cachedChartPath, fetchChart } from "./charts";
export { checkMirror } from "./checks";
