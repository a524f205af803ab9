// Runs two SQL scripts, SETUP and QUERY, in ClickHouse, and prints what the second cost, as JSON.
import { writeFileSync } from "node:fs";
import { Session } from "chdb";

const [setup, query] = process.argv.slice(2);
const session = new Session();

function run(script) {
  for (const statement of script.split(";\n")) {
    if (statement.trim()) session.query(statement);
  }
}

try {
  run("SET min_chunk_bytes_for_parallel_parsing = 1000000;\n" + setup);
  // The peak starts again from what the set-up has kept.
  writeFileSync("/proc/self/clear_refs", "5");
  const before = process.resourceUsage();
  const start = performance.now();
  run(query);
  const wall = (performance.now() - start) / 1e3;
  const after = process.resourceUsage();
  const cpu = (after.userCPUTime + after.systemCPUTime - before.userCPUTime - before.systemCPUTime) / 1e6;
  console.log(JSON.stringify({ wall, cpu, peak: (after.maxRSS - before.maxRSS) * 1024 }));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  session.cleanup();
}
