import { spellings } from "./reader.js";

/**
 * Currencies that share a symbol have it as the first part of their key. So "$20" states "20 CAD", and "20 USD" does
 * not.
 */
export const currencyOf = spellings({
  $: "$|dollar|dollars|dólares|dolares|bucks|ドル",
  "$|usd": "usd|us$|us $|$us|$ us|us dollar|us dollars|u.s. dollar|u.s. dollars|美元",
  "$|cad": "cad|c$|ca$|canadian dollar|canadian dollars",
  "$|aud": "aud|a$|au$|australian dollar|australian dollars",
  "$|nzd": "nzd|nz$",
  "$|sgd": "sgd|s$",
  "$|hkd": "hkd|hk$",
  "$|mxn": "mxn|mx$",
  "¥": "¥",
  "¥|jpy": "jpy|yen|円",
  "¥|cny": "cny|rmb|yuan|元",
  kr: "kr|kronor|kroner",
  "kr|sek": "sek",
  "kr|nok": "nok",
  "kr|dkk": "dkk",
  eur: "eur|€|euro|euros|欧元|ユーロ",
  gbp: "gbp|£|pound|pounds|pounds sterling|british pounds|quid",
  brl: "brl|r$|reais",
  inr: "inr|₹|rs|rs.|rupee|rupees",
  chf: "chf|franc|francs|swiss francs|franken",
  krw: "krw|₩|원",
  rub: "rub|₽|rubles|roubles",
  pln: "pln|zł|zloty|zlotys",
  czk: "czk|kč",
  zar: "zar",
  aed: "aed|dirhams",
  btc: "btc|₿|bitcoin|bitcoins",
  eth: "eth|ether",
});

const singularMeasureOf = spellings({
  "%": "%|percent|per cent|pct|prozent|por ciento|pour cent",
  cent: "cent|¢",
  ms: "ms|millisecond",
  second: "sec|second",
  minute: "min|minute",
  hour: "h|hr|hour",
  day: "day|business day|working day|calendar day",
  week: "wk|week",
  month: "month",
  year: "yr|year",
  kg: "kg|kilo|kilogram",
  mg: "mg|milligram",
  g: "g|gram",
  ml: "ml|milliliter|millilitre",
  km: "km|kilometer|kilometre",
  cm: "cm|centimeter|centimetre",
  mm: "mm|millimeter|millimetre",
  mile: "mi|mile",
  kb: "kb|kilobyte",
  mb: "mb|megabyte",
  gb: "gb|gigabyte",
  tb: "tb|terabyte",
  celsius: "°c|° c|℃|celsius|degrees c|degrees celsius",
  fahrenheit: "°f|° f|℉|fahrenheit|degrees f|degrees fahrenheit",
  nth: "st|nd|rd|th",
});

export function unitOf(word: string): string | undefined {
  return currencyOf(word) ?? singularMeasureOf(word) ?? singularMeasureOf(word.replace(/s$/i, ""));
}

/** Returns the power of ten that a word such as "million" stands for. */
export const scaleOf = spellings({
  3: "thousand|k",
  4: "万",
  5: "lakh|lakhs",
  6: "million|millions|millionen|millones|mio|mn|m",
  7: "crore|crores",
  9: "billion|bn|b",
  12: "trillion",
});

/** These convert each unit to a common one, so that 2 weeks equal 14 days. Cents convert to a plain number. */
export const CONVERSIONS = new Map<string, [factor: number, unit: string]>([
  ["second", [1, " seconds"]],
  ["minute", [60, " seconds"]],
  ["hour", [3600, " seconds"]],
  ["day", [86_400, " seconds"]],
  ["week", [604_800, " seconds"]],
  ["month", [1, " months"]],
  ["year", [12, " months"]],
  ["cent", [0.01, ""]],
]);
