import { version } from "../../package.json";

export const PACKAGE_VERSION: string = version;
export const TRACE_VERSION = "1.0.0";
export const ENVELOPE_VERSION = "2.0.0";
export const REPORT_VERSION = "1.0.0";
export const RUN_VERSION = "1.0.0";
export const CASSETTE_VERSION = "2.0.0";
export const RESULTS_VERSION = "1.0.0";
export const CHECK_VERSION = "1.1.0";
export const UNFINISHED_VERSION = "1.0.0";
export const RATING_VERSION = "1.0.0";
/** The publishing extra writes this format. Its version is here because every command reads it as a result file. */
export const PUBLICATION_VERSION = "1.0.0";
