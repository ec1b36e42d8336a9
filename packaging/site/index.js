module.exports = require("gpuplane/program");
