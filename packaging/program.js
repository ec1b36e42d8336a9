require("./one-sdk");

if (!require("./load").isCompiled) module.exports = require("../index");
// @ts-expect-error Only an installed package has dist/.
else module.exports = require("../dist/index");
