// Checks traffic against GitHub's published OpenAPI description.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import Ajv from "ajv";

const descriptions = new Map();

function descriptionOf(name) {
  const file = createRequire(import.meta.url).resolve(`@octokit/openapi/generated/${name}.json`);
  if (!descriptions.has(name)) descriptions.set(name, JSON.parse(readFileSync(file, "utf8")));
  return descriptions.get(name);
}

/** `name` is api.github.com, or a version of GitHub Enterprise Server such as ghes-3.17. */
export function openApi(name) {
  const description = descriptionOf(name);
  const resolved = (node) =>
    node?.$ref
      ? resolved(
          node.$ref
            .split("/")
            .slice(1)
            .reduce((parent, key) => parent[key], description),
        )
      : node;

  /** Keeps only the part of a schema that concerns `value`, since compiling all that it refers to takes seconds. */
  function partFor(node, value, isWhole) {
    const { properties, items, required, nullable, discriminator, enum: choices, ...schema } = resolved(node);
    if (value === null && nullable) return true;
    for (const key of ["oneOf", "anyOf", "allOf"]) {
      const options = schema[key]?.map((option) => partFor(option, value, isWhole));
      delete schema[key];
      if (options) schema[key === "allOf" ? key : "anyOf"] = options;
    }
    const known = Object.keys(Object(value)).filter((key) => properties?.[key]);
    return {
      ...schema,
      ...(choices && { enum: choices }),
      ...(isWhole && required && { required }),
      ...(Array.isArray(value) &&
        items &&
        value.length && { items: value.map((item) => partFor(items, item, isWhole)) }),
      properties: Object.fromEntries(known.map((key) => [key, partFor(properties[key], value[key], isWhole)])),
      // GitHub ignores a key that it does not know, so a misspelt one would do nothing.
      additionalProperties: !properties || schema.type !== "object",
    };
  }

  function faultsOf(node, value, { isWhole = true, coerceTypes = false } = {}) {
    const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false, meta: false, coerceTypes });
    return ajv.validate(partFor(node, value, isWhole), value) ? [] : [ajv.errorsText()];
  }

  const operationOf = (route) => description.paths[route.split(" ")[1]]?.[route.split(" ")[0].toLowerCase()];
  const jsonOf = (message) => resolved(message)?.content?.["application/json"]?.schema;
  return {
    requestFaults(route, parameters, body) {
      const operation = operationOf(route);
      if (!operation) return ["there is no such operation"];
      const declared = (operation.parameters ?? []).map(resolved);
      const schema = {
        type: "object",
        properties: Object.fromEntries(declared.map(({ name, schema }) => [name, schema])),
        required: declared.filter(({ required }) => required).map(({ name }) => name),
      };
      const bodySchema = jsonOf(operation.requestBody);
      return [
        ...faultsOf(schema, { ...parameters }, { coerceTypes: true }),
        ...(bodySchema ? faultsOf(bodySchema, body) : body ? ["it takes no body"] : []),
      ];
    },
    /** The stand-in sends only some of a reply's fields. */
    replyFaults(route, status, body) {
      const reply = operationOf(route).responses[status];
      if (!reply) return [`it never answers ${status}`];
      return jsonOf(reply) ? faultsOf(jsonOf(reply), body, { isWhole: false }) : [];
    },
  };
}
