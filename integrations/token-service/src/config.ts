import { ServiceError } from "./errors";
import { importPrivateKey } from "./private-key";

export interface Env {
  /** The id arrives as a number when wrangler.json has it without quotes. */
  APP_ID?: string | number;
  APP_PRIVATE_KEY?: string;
  GITHUB_API_URL?: string;
  OIDC_ISSUER?: string;
}

export interface Config {
  appId: string;
  privateKey: CryptoKey;
  apiUrl: string;
  issuer: string;
}

const PUBLIC_API = "https://api.github.com";
const PUBLIC_ISSUER = "https://token.actions.githubusercontent.com";

export async function readConfig(env: Env): Promise<Config> {
  const appId = String(env.APP_ID ?? "").trim();
  if (!/^[\w.]+$/.test(appId)) {
    throw new ServiceError(
      500,
      "The service's APP_ID is missing or malformed: set it to the App ID from the App's settings.",
    );
  }
  const apiUrl = baseUrl("GITHUB_API_URL", env.GITHUB_API_URL, PUBLIC_API);
  const issuer = baseUrl("OIDC_ISSUER", env.OIDC_ISSUER, PUBLIC_ISSUER);
  // Both must belong to one GitHub. Otherwise a token from one would vouch for repository names and ids on another.
  if ((new URL(apiUrl).origin === PUBLIC_API) !== (new URL(issuer).origin === PUBLIC_ISSUER)) {
    throw new ServiceError(
      500,
      "Only one of the service's GITHUB_API_URL and OIDC_ISSUER is github.com's: set both to the same GitHub.",
    );
  }
  return { appId, apiUrl, issuer, privateKey: await importPrivateKey(env.APP_PRIVATE_KEY ?? "") };
}

function baseUrl(name: string, value: string | undefined, fallback: string): string {
  const url = (value?.trim() || fallback).replace(/\/+$/, "");
  if (!/^https:\/\/[^\s?#@]+$/.test(url) || !URL.canParse(url)) {
    throw new ServiceError(
      500,
      `The service's ${name} is not a plain https URL: correct it, or remove it for github.com.`,
    );
  }
  return url;
}
