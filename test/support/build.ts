import { execSync } from "node:child_process";

// A few tests run the built CLI, which must not be stale.
export default function build() {
  execSync("npm run build --silent -- --silent --no-dts", { stdio: "inherit" });
}
