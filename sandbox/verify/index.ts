export { etcdctl, verifyEtcd, verifyNodes } from "./cluster";
export { demoPage, gatewayAccess, httpsGet, stackOutput, verifyGateway } from "./gateway";
export { kubectl, readyObjects } from "./kubectl";
export { LAYER_NAMES, type LayerName, verifyLayer } from "./layers";
