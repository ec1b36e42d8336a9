require("./one-sdk");

// Spelt out, because this is how Node finds the names for an ES module's `import`.
if (!require("./load").isCompiled) module.exports = require("../library");
// @ts-expect-error Only an installed package has dist/.
else module.exports = require("../dist/library");
