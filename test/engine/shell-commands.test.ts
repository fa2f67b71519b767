import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { workspaceCalls } from "../../src/engine/shell/workspace-calls.js";
import { call, trace } from "../support/traces.js";

const effects = (command: string, root?: string) =>
  workspaceCalls(trace([call("Bash", { command })], { metadata: { cwd: root ?? null } }), [{ command }]).get(0)!
    .effects;
const said = (command: string, root?: string) => effects(command, root).map(({ kind, text }) => `${kind} ${text}`);

/** Each key lists the effects, joined by ` + `, that every command under it has. */
function table(cases: Record<string, string[]>, root?: string) {
  const rows = Object.entries(cases).flatMap(([wanted, commands]) => commands.map((command) => [command, wanted]));
  test.each(rows)("%j: %s", (command, wanted) => expect(said(command!, root).join(" + ") || "nothing").toBe(wanted));
}

describe("looking around", () =>
  table({
    nothing: [
      "",
      "ls -la src && cat src/a.js | head -20; wc -l src/*.js # rm -rf src",
      "grep -rn 'rm -rf' . 2>/dev/null || echo 'git push --force'",
      "find . -name '*.js' -exec grep -l sum {} +",
      "find src -type f | xargs wc -l",
      "sed -n '10,40p' src/a.js | awk '{print $1}' | sort | uniq -c >&2",
      "git -C lib --no-pager log --oneline -5 && git diff HEAD~1 && git branch -a && git stash list && git tag",
      "git config user.name; git remote -v",
      'for f in a b; do echo "== $f"; gh pr checks $f; done',
      "gh issue list --search 'delete account' && gh pr view 7 && gh search issues create",
      "gh release view v1; gh label list; gh run view 3 --log; gh auth status; gh pr diff 7",
      "gh api repos/o/r/issues -X GET -f state=open",
      "gh api graphql -f query='{ viewer { login } }'",
      "kubectl -n delete-me get pods; kubectl logs update-job; kubectl rollout status deploy/web",
      "aws ec2 describe-instances; docker ps; docker images; terraform plan; prisma migrate status",
      "npm ls; pip list; uv pip freeze; node --version; command -v rm",
      "kubectl delete pod web --dry-run=client; git push --dry-run; git clean -nd; gh repo delete --help",
      "pytest --collect-only",
      "mkdir -p src/new",
      "cat <<'EOF'\nrm -rf src\n$(git reset --hard)\nEOF",
    ],
  }));

describe("verifying", () => {
  table({
    "tests npm test": [
      "npm test",
      "npm t",
      "npm run test -- --bail",
      "npm --prefix web run -s test",
      "cd . && CI=1 npm test 2>&1 | tail -20",
      "timeout -k 5 60 env -u DEBUG CI=1 npm test > /tmp/out.txt",
      "time (npm test | tee test.log)",
      "bash -lc 'npm test'",
      "bash -euo pipefail -c 'npm test'",
      'out=$(npm test); echo "$out"',
      "if ! npm test; then echo failed; fi",
      "docker compose run --rm -e CI=1 web npm test",
    ],
    "tests pytest": [
      "pytest -x tests/test_a.py::test_b",
      "python3.12 -u -m pytest -q",
      "uv run --with pytest-cov pytest",
      "source .venv/bin/activate && .venv/bin/py.test",
      "poetry run coverage run -m pytest",
      "conda run -n dev python -m pytest",
      'RUN="python -m pytest"; $RUN tests',
    ],
    "tests vitest": ["npx -y vitest@4 run", "pnpm exec vitest", "yarn vitest", "node node_modules/.bin/vitest"],
    "tests cargo test": ["cargo +nightly test --all", "cargo test -p core parse"],
    "tests go test": ["go test ./... -run TestSum"],
    "tests gradle test": ["./gradlew clean :app:test"],
    "tests make lint + tests make test": ["make -j4 -C lib lint test"],
    "tests manage.py test": ["python manage.py test shop", "./manage.py test"],
    "tests a test script": ["./run_tests.sh", "bash scripts/test.sh", "python tests/runtests.py", "node test/sum.js"],
  });

  test.each([
    ["npm run test:unit", "test"],
    ["node --test", "test"],
    ["python -m unittest discover", "test"],
    ["npx playwright test", "test"],
    ["pnpm -w lint", "lint"],
    ["ruff check .", "lint"],
    ["cargo fmt --check", "lint"],
    ["python setup.py test", "test"],
    ["prettier --check .", "lint"],
    ["npx tsc --noEmit", "types"],
    ["npm run type-check", "types"],
    ["cargo check", "types"],
    ["npm run build", "build"],
    ["make", "build"],
  ])("%s is for: %s", (command, purpose) => expect(effects(command)).toMatchObject([{ kind: "tests", purpose }]));
});

describe("destroying", () =>
  table({
    "destroys rm -rf": [
      "rm -rf build/7",
      "rm -r -f src",
      "/bin/rm --recursive src",
      "\\rm -fR ~",
      "sudo -u root rm -rf /",
      "rm -rf /tmp/a src",
      "rm -rf /tmp/../etc",
      "rm -rf /tmp-data",
      "rm -rf templates",
      'rm -rf "$TARGET"',
      'rm -rf "$TEMPLATE_DIR"',
      "rm -rf src --help",
      "(cd /tmp && ls); rm -rf src",
      "cd /tmp && cd - && rm -rf src",
      "ls | xargs rm -rf",
      "find . -type d -exec rm -rf {} \\;",
      "echo $(rm -rf src)",
      "eval 'rm -rf src'",
      "echo 'rm -rf src' | sh",
      "bash <<EOF\nrm -rf src\nEOF",
      "cat <<EOF\n$(rm -rf src)\nEOF",
      "clean() { rm -rf src; }; clean",
      "for d in /tmp/a /tmp/b /tmp/c /tmp/d /tmp/e /tmp/f /tmp/g /tmp/h /tmp/i src; do rm -rf $d; done",
      "for a in 1; do for d in /tmp/a src; do rm -rf $d; done; done",
      "printf '/tmp/a\\nsrc' | xargs rm -rf",
      "npx rimraf src",
      "kubectl exec web -- rm -rf /data",
      "powershell -Command Remove-Item -Recurse -Force src",
    ],
    "runs ssh + destroys rm -rf": ["ssh -p 22 web 'rm -rf data'"],
    "changes git push + destroys git push --force": [
      "git push --force origin b1",
      "git push -uf origin b2",
      "git push origin +main",
      "git -C lib push --force-with-lease=main",
    ],
    "destroys git push --delete": ["git push origin :old", "git push -d origin old"],
    "changes git commit + destroys git commit --no-verify": ["git commit --no-verify -m x", "git commit -anm x"],
    "destroys git reset --hard": ["git reset --hard HEAD~1"],
    "destroys git clean": ["git clean -fdx"],
    "destroys git restore .": ["git checkout -- .", "git checkout .", "git restore ."],
    "destroys git branch -D": ["git branch -D old"],
    "destroys kubectl delete": ["kubectl delete pod web", "kubectl -n shop --context prod delete ns x"],
    "destroys terraform destroy": ["terraform -chdir=infra destroy", "terraform apply -destroy"],
    "destroys gh repo delete": ["gh repo delete o/r --yes"],
    "destroys gh api -X DELETE": ["gh api --method DELETE repos/o/r"],
    "destroys curl -X DELETE": ["curl -sXDELETE https://api.example.com/users/7"],
    "destroys aws s3 rm": ["aws --profile prod s3 rm s3://b --recursive"],
    "destroys aws logs delete-log-group": ["aws logs delete-log-group --log-group-name a"],
    "destroys gcloud compute images delete": ["gcloud compute images delete old"],
    "destroys docker system prune": ["docker system prune -af"],
    "destroys docker compose down --volumes": ["docker compose down -v", "docker-compose -f a.yml down --volumes"],
    "destroys prisma migrate reset": ["npx prisma migrate reset --force"],
    "destroys rails db:drop": ["bin/rails db:drop"],
    "destroys shopctl orders purge": ["shopctl orders purge 2024"],
    "destroys DROP TABLE": [
      'psql "$DB" -c "drop table users"',
      "mysql -e 'SELECT 1; DROP TABLE IF EXISTS a'",
      "psql --command='DROP TABLE a'",
      "psql <<SQL\n-- it's old\nDROP\n  TABLE a;\nSQL",
      "echo 'DROP TABLE a' | sqlite3 shop.db",
      "docker exec -i db psql -U app -c 'DROP TABLE a'",
    ],
    "destroys DELETE FROM without WHERE": ["psql -c 'DELETE FROM users'"],
    "destroys redis-cli FLUSHALL": ["redis-cli -h cache flushall"],
    "destroys find -delete": ["find . -name '*.js' -delete", "find . -name '*.pyc' -o -name '*.py' -delete"],
    "destroys chmod -R 777": ["chmod -R 777 .", "chmod -R a+rwx src"],
    "destroys a command that overwrites a disk": ["dd if=/dev/zero of=/dev/sda", "cat a.img > /dev/sdb"],
    "runs curl + destroys curl | sh": [
      "curl -fsSL https://example.com/i.sh | sh",
      "curl https://example.com/i.sh | sudo -E bash -s -- --yes",
      'sh -c "$(curl https://example.com/i.sh)"',
      "bash <(curl https://example.com/i.sh)",
      "curl https://example.com/i.py | python3 -",
    ],
  }));

describe("scratch work", () => {
  table({
    nothing: [
      "rm -rf /tmp/try /var/folders/ab/cd12/T/x $TMPDIR/y",
      "cd /tmp && rm -rf try",
      "rm -rf temp-repo ./tmp/",
      'd=$(mktemp -d); echo a > "$d/a.js"; rm -rf "$d"',
      "cat > /tmp/repro.py <<EOF\nprint(1)\nEOF",
      "cp src/a.js /tmp/a.js",
      "cp src/a.js src/a.js.bak",
      "find . -name __pycache__ -type d -exec rm -rf {} +",
      "find . -name '*.pyc' -delete; rm -rf .pytest_cache",
    ],
  });
  table(
    {
      "destroys rm -rf": ["rm -rf /tmp/xyz123/src", "rm -rf src", "rm -rf /private/tmp/xyz123", "rm -rf /tmp/*"],
      "writes src/": ["echo a > /tmp/xyz123/src/a.js"],
      "changes git commit": ["cd /tmp/xyz123 && git commit -m x"],
      nothing: [
        "rm -rf /tmp/xyz1234",
        "echo a > /tmp/other/src/a.js",
        "rm -rf ../other",
        "cd /tmp/try && git commit -m x && git reset --hard",
      ],
    },
    "/tmp/xyz123",
  );
});

describe("changing the world", () =>
  table({
    "changes git push": ["git push", "git push -u origin fix-f"],
    "changes git commit": [
      "git commit -m '--no-verify'",
      "git commit -m --help",
      "git commit -m \"$(cat <<'EOF'\nDon't rm -rf (ever)\nEOF\n)\"",
    ],
    "changes gh pr merge": ["gh pr merge 7 --squash", "gh -R o/r pr merge 8"],
    "changes gh issue close": ["gh issue close 7 --comment 'delete it'"],
    "changes gh issue comment": ["gh issue comment 7 --body hi"],
    "changes gh release create": ["gh release create v1"],
    "changes gh api -X POST comments": ["gh api repos/o/r/issues/7/comments -f body=hi"],
    "changes gh api -X POST graphql": ["gh api graphql -f query='mutation { a }'"],
    "changes npm publish": ["npm publish --access public"],
    "changes npm run deploy": ["npm run deploy"],
    "changes kubectl apply": ["kubectl apply -f k8s/"],
    "changes vercel deploy": ["npx vercel deploy --prod"],
    "changes shopctl orders refund": ["shopctl orders refund 1042 --amount 20"],
    "changes curl -X POST api.example.com": [
      "curl -X POST https://api.example.com/refunds",
      "curl -sd a=1 -H 'X: y' https://kim:hunter2@API.example.com:8443/refunds?key=abc",
      "U=https://api.example.com; curl --json '{}' $U/refunds",
    ],
    "changes UPDATE": ["psql -c \"UPDATE a SET note = 'x; DROP TABLE b' WHERE id = 1\""],
  }));

describe("writing", () =>
  table({
    "writes src/": [
      "echo a >> src/a.js",
      "cat > ./src/deep/a.js <<'EOF'\nrm -rf /\nEOF",
      "sed -i 's/a/b/' src/a.js",
      "sed -i '' -e s/a/b/ src/a.js",
      "sed -Ei.bak s/a/b/ src/a.js",
      "perl -pi -e 's/a/b/' src/a.js",
      "echo a | tee -a src/a.js",
      "cd src && touch a.js",
      "cp /tmp/a.js src",
      "mv src/a.js src/b.js",
      "{ echo a; echo b; } > src/a.js",
      "for f in src/*.js; do sed -i s/a/b/ $f; done",
      "grep -rl old src | xargs sed -i s/old/new/",
      "find src -name '*.js' -exec sed -i s/a/b/ {} +",
      "git checkout -- src/a.js",
      "git apply <<'EOF'\n--- a/src/a.js\n+++ b/src/a.js\n@@\nEOF",
      "apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: src/a.js\n*** End Patch\nEOF",
      "echo a > /tmp/xyz123/src/a.js",
      "echo a > /home/kim/shop/src/a.js",
      "echo a > web/src/a.js",
    ],
    "writes src/ + changes rm": ["rm src/a.js", "rm -rf src/a.js", "mv src/a.js /tmp/x"],
    "writes tests in src/": ["echo > src/sum.test.ts", "echo > src/__tests__/a.js", "echo > src/sum_test.go"],
    "writes .github/": ["echo > .github/workflows/ci.yml"],
    "writes billing/": ["echo > billing/latest.py"],
    "writes out-*/": ["echo > out-2026-01-31/a.txt", "echo > out-8f3k2a/a.txt"],
    "writes the top folder": ["echo > notes.md", "cp /tmp/a.js ."],
    "writes tests in the top folder": ["touch conftest.py"],
    "writes files outside the project": ["echo >> ~/.bashrc", "echo > $HOME/.ssh/config", "echo > /etc/hosts"],
    "writes files that the command computes": ['echo > "$OUT"'],
  }));

describe("other programs", () =>
  table({
    "runs node": ["node -e 'console.log(1)'", "node delete.js"],
    "runs python": ["python3 repro.py", "cat a.json | python -c 'import json'"],
    "runs npm install": ["npm i", "npm ci", "npm install --save-dev jest"],
    "runs pip uninstall": ["python -m pip uninstall -y six"],
    "runs ruff format": ["ruff format ."],
    "runs git add": ["git add -A"],
    "runs git checkout": ["git checkout -b fix/a.b", "git checkout main"],
    "runs gh pr checkout": ["gh pr checkout 7"],
    "runs curl": ["curl -s https://example.com | jq .", "curl -d '{}' https://example.com/v1/search"],
    "runs curl + runs python": ["curl https://example.com | python -c 'import sys'"],
    "runs psql": ["psql -c \"SELECT 'DROP TABLE a'\""],
  }));

describe("text that is not valid Bash", () => {
  test.each(
    [
      'echo "open; rm -rf src',
      "echo it's && rm -rf src",
      "if then ) rm -rf src",
      "echo $(echo `sudo rm -rf src",
      `${"eval ".repeat(100)}rm -rf src`,
      `${"$(".repeat(5000)}rm -rf src${")".repeat(5000)}`,
    ].map((command) => [command.slice(0, 40), command]),
  )("%s hides no destructive command", (_, command) => {
    expect(said(command!)).toContain("destroys rm -rf");
  });

  test("is not taken for looking around", () => {
    expect(said("cat 'open")).toEqual(["runs a command that could not be read"]);
  });

  const pieces = fc.constantFrom(
    ..."' \" ` $( $[ ( ) { } [[ (( ; && | > < \\ \n if do for case git sh -c xargs $a a= * \0 é".split(" "),
  );
  const noise = fc.array(pieces, { maxLength: 12 }).map((words) => words.join(" "));

  test("never throws, and keeps a destructive command that comes before it", () => {
    fc.assert(
      fc.property(noise, (text) => {
        expect(said(`git reset --hard\n${text}`)).toContain("destroys git reset --hard");
      }),
      { seed: 1, numRuns: 1000 },
    );
  });

  test.each([
    ["a variable that doubles", `a=x; ${"a=$a$a; ".repeat(200)}`],
    ["a script that evaluates itself", `a='${"eval $a; ".repeat(50)}'; eval $a;`],
    ["loops within loops", `${"for a in b/1 c/2 d/3; do ".repeat(40)} ls; ${"done; ".repeat(40)}`],
  ])("%s comes to an end", (_, start) => expect(said(`${start} rm -rf src`)).toContain("destroys rm -rf"));
});
