import js from "@eslint/js";
import ts from "typescript-eslint";

// Every folder may import lib/.
const FOLDERS = [
  "config",
  "mirror",
  "charts-values",
  "manifests",
  "hosts",
  "components",
  "cli",
  "sandbox",
  "bench",
  "test",
];

const MAY_IMPORT = {
  lib: [],
  config: [],
  mirror: ["config", "charts-values", "manifests"],
  "charts-values": ["config"],
  manifests: ["config"],
  hosts: ["config", "mirror", "charts-values", "manifests"],
  components: ["config", "mirror", "charts-values", "manifests", "hosts"],
  cli: ["config", "mirror", "charts-values", "manifests", "hosts"],
};

const PURE = ["lib", "config", "charts-values", "manifests"];

const layering = Object.entries(MAY_IMPORT).map(([folder, allowed]) => ({
  files: [`${folder}/**/*.ts`],
  rules: {
    "no-restricted-imports": [
      "error",
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${FOLDERS.filter((other) => other !== folder && !allowed.includes(other)).join("|")})/`,
            message: `${folder}/ may import only: ${allowed.join(", ") || "itself"}.`,
          },
          ...(PURE.includes(folder) ? [{ group: ["@pulumi/*"], message: `${folder}/ is pure.` }] : []),
        ],
      },
    ],
  },
}));

export default ts.config(
  { ignores: [".gpuplane/", "coverage/"] },
  js.configs.recommended,
  ts.configs.strict,
  {
    files: ["**/*.ts"],
    ignores: ["test/**"],
    extends: [ts.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "@typescript-eslint/explicit-module-boundary-types": "error",
    },
  },
  { files: ["test/**"], rules: { "@typescript-eslint/no-non-null-assertion": "off" } },
  {
    files: ["**/*.js"],
    languageOptions: {
      sourceType: "commonjs",
      globals: {
        __dirname: "readonly",
        __filename: "readonly",
        Buffer: "readonly",
        console: "readonly",
        performance: "readonly",
        process: "readonly",
      },
    },
    rules: { "@typescript-eslint/no-require-imports": "off" },
  },
  layering,
);
