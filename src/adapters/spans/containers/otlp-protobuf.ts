import protobuf from "protobufjs/light.js";
import { UserError } from "../../../core/errors.js";
import type { Json } from "../../../core/json.js";

type Fields = Record<string, { id: number; type: string; rule?: string }>;

const one = (id: number, type: string): Fields[string] => ({ id, type });
const many = (id: number, type: string): Fields[string] => ({ id, type, rule: "repeated" });

const VALUE_FIELDS: Fields = {
  stringValue: one(1, "string"),
  boolValue: one(2, "bool"),
  intValue: one(3, "int64"),
  doubleValue: one(4, "double"),
  arrayValue: one(5, "ArrayValue"),
  kvlistValue: one(6, "KeyValueList"),
  bytesValue: one(7, "bytes"),
};

/** This is the part of opentelemetry.proto.trace.v1 that is read. Other fields are skipped. */
const REQUEST = protobuf.Root.fromJSON({
  nested: {
    Request: { fields: { resourceSpans: many(1, "ResourceSpans") } },
    ResourceSpans: { fields: { scopeSpans: many(2, "ScopeSpans") } },
    ScopeSpans: { fields: { spans: many(2, "Span") } },
    Span: {
      fields: {
        traceId: one(1, "bytes"),
        spanId: one(2, "bytes"),
        parentSpanId: one(4, "bytes"),
        name: one(5, "string"),
        startTimeUnixNano: one(7, "fixed64"),
        endTimeUnixNano: one(8, "fixed64"),
        attributes: many(9, "KeyValue"),
        events: many(11, "Event"),
        status: one(15, "Status"),
      },
    },
    Event: { fields: { name: one(2, "string"), attributes: many(3, "KeyValue") } },
    Status: { fields: { message: one(2, "string"), code: one(3, "int32") } },
    KeyValue: { fields: { key: one(1, "string"), value: one(2, "AnyValue") } },
    AnyValue: { fields: VALUE_FIELDS, oneofs: { value: { oneof: Object.keys(VALUE_FIELDS) } } },
    ArrayValue: { fields: { values: many(1, "AnyValue") } },
    KeyValueList: { fields: { values: many(1, "KeyValue") } },
  },
}).lookupType("Request");

/**
 * Decodes export requests into OTLP's JSON. A collector's file holds many, each after four bytes that give its length.
 */
export function decodeOtlp(bytes: Buffer): Json {
  try {
    const requests = bytes[0] === 0x0a ? [bytes] : frames(bytes);
    return requests.map((request) => REQUEST.toObject(REQUEST.decode(request), { longs: String, bytes: String }));
  } catch (error) {
    throw new UserError(
      `it looks like OTLP protobuf, but is cut off or damaged (${(error as Error).message}). Export it again.`,
    );
  }
}

function frames(bytes: Buffer): Buffer[] {
  const found: Buffer[] = [];
  for (let at = 0; at < bytes.length; ) {
    const end = at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) throw new RangeError("the last request is incomplete");
    found.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return found;
}
