import { execSync } from "node:child_process";

// Some tests run the built CLI and library, which must not be stale.
export default function build() {
  execSync("npm run build --silent -- --silent --no-dts", { stdio: "inherit" });
}
