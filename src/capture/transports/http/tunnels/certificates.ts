// Issues the certificates with which the proxy stands in for any server. The keys exist only in this process's memory.
//
// The few fields are encoded with asn1js. @peculiar/x509 would save these lines, but takes 150 ms to load where asn1js
// takes 10, and adds a global polyfill.
import { createHash, generateKeyPairSync, type KeyObject, randomBytes, sign, X509Certificate } from "node:crypto";
import { isIP, isIPv4 } from "node:net";
import type { SecureContextOptions } from "node:tls";
import * as asn1 from "asn1js";
import { ensure } from "../../../../core/collections.js";

const OID = {
  ecdsaWithSha256: "1.2.840.10045.4.3.2",
  commonName: "2.5.4.3",
  subjectKeyId: "2.5.29.14",
  keyUsage: "2.5.29.15",
  subjectAltName: "2.5.29.17",
  basicConstraints: "2.5.29.19",
  authorityKeyId: "2.5.29.35",
  extendedKeyUsage: "2.5.29.37",
  serverAuth: "1.3.6.1.5.5.7.3.1",
};
const KEY_USAGE = {
  signsCertificates: new asn1.BitString({ valueHex: Uint8Array.of(0b110), unusedBits: 1 }),
  signsHandshakes: new asn1.BitString({ valueHex: Uint8Array.of(0b1000_0000), unusedBits: 7 }),
};
const CONTEXT_CLASS = 3;
const DAY_MS = 86_400_000;
/** A certificate is valid from a day ago, in case a client's clock is behind, and for longer than any command runs. */
const VALID_DAYS = [-1, 30];

interface Party {
  name: asn1.Sequence;
  publicKeyInfo: Buffer;
  keyId: Buffer;
  privateKey: KeyObject;
}

export class CertificateAuthority {
  /** Clients look a root up by its name, so each authority has its own. */
  private readonly root = newParty(`agentdiff, for one command only (${randomBytes(4).toString("hex")})`);
  /** All servers share one key, since making a key takes longer than signing. */
  private readonly server = newParty("agentdiff proxy");
  private readonly issued = new Map<string, string>();
  /** Clients are told to trust this certificate, which is in PEM. */
  readonly certificate = issue(this.root, this.root, [
    extension(OID.basicConstraints, sequence(new asn1.Boolean({ value: true })), true),
    extension(OID.keyUsage, KEY_USAGE.signsCertificates, true),
  ]);

  /** Returns the TLS options of a server. `host` is a name, or an IP address without brackets. */
  optionsFor(host: string): SecureContextOptions {
    const name = isIP(host) ? tagged(7, addressBytes(host)) : tagged(2, Buffer.from(host));
    const cert = ensure(this.issued, host, () =>
      issue(this.server, this.root, [
        extension(OID.subjectAltName, sequence(name)),
        extension(OID.keyUsage, KEY_USAGE.signsHandshakes, true),
        extension(OID.extendedKeyUsage, sequence(oid(OID.serverAuth))),
      ]),
    );
    // Without `ca`, Node would load all its roots, which a server has no use for.
    return { cert, key: this.server.privateKey.export({ type: "pkcs8", format: "pem" }), ca: [] };
  }
}

let authority: CertificateAuthority | undefined;

/** Returns this process's authority, which is made on first use. */
export function certificateAuthority(): CertificateAuthority {
  authority ??= new CertificateAuthority();
  return authority;
}

function newParty(commonName: string): Party {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const publicKeyInfo = publicKey.export({ type: "spki", format: "der" });
  const attribute = sequence(oid(OID.commonName), new asn1.Utf8String({ value: commonName }));
  const keyId = createHash("sha256").update(publicKeyInfo).digest().subarray(0, 20);
  return { name: sequence(new asn1.Set({ value: [attribute] })), publicKeyInfo, keyId, privateKey };
}

/** The layout is that of RFC 5280. Python 3.13 refuses a certificate without the two key ids. */
function issue(subject: Party, issuer: Party, extensions: asn1.Sequence[]): string {
  const algorithm = sequence(oid(OID.ecdsaWithSha256));
  const keyIds = [
    extension(OID.subjectKeyId, new asn1.OctetString({ valueHex: subject.keyId })),
    extension(OID.authorityKeyId, sequence(tagged(0, issuer.keyId))),
  ];
  const fields = sequence(
    wrapped(0, new asn1.Integer({ value: 2 })),
    // The first byte keeps the serial number positive.
    new asn1.Integer({ valueHex: Buffer.concat([Buffer.of(1), randomBytes(15)]) }),
    algorithm,
    issuer.name,
    sequence(...VALID_DAYS.map((days) => new asn1.UTCTime({ valueDate: new Date(Date.now() + days * DAY_MS) }))),
    subject.name,
    asn1.fromBER(subject.publicKeyInfo).result,
    wrapped(3, sequence(...extensions, ...keyIds)),
  );
  const signature = new asn1.BitString({ valueHex: sign("sha256", Buffer.from(fields.toBER()), issuer.privateKey) });
  return new X509Certificate(Buffer.from(sequence(fields, algorithm, signature).toBER())).toString();
}

function extension(id: string, value: asn1.AsnType, isCritical = false): asn1.Sequence {
  const critical = isCritical ? [new asn1.Boolean({ value: true })] : [];
  return sequence(oid(id), ...critical, new asn1.OctetString({ valueHex: value.toBER() }));
}

function sequence(...value: asn1.AsnType[]): asn1.Sequence {
  return new asn1.Sequence({ value });
}

function oid(value: string): asn1.ObjectIdentifier {
  return new asn1.ObjectIdentifier({ value });
}

function tagged(tagNumber: number, valueHex: Buffer): asn1.Primitive {
  return new asn1.Primitive({ idBlock: { tagClass: CONTEXT_CLASS, tagNumber }, valueHex });
}

function wrapped(tagNumber: number, value: asn1.AsnType): asn1.Constructed {
  return new asn1.Constructed({ idBlock: { tagClass: CONTEXT_CLASS, tagNumber }, value: [value] });
}

function addressBytes(address: string): Buffer {
  if (isIPv4(address)) return Buffer.from(address.split(".").map(Number));
  const [head = [], tail = []] = address.split("::").map((part) => part.split(":").filter(Boolean));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill("0"), ...tail];
  return Buffer.from(groups.map((group) => group.padStart(4, "0")).join(""), "hex");
}
