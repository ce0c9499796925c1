// Medplum's FHIR router and validator over its in-memory store, on a loopback port that it prints.
// Beside /fhir it has a token service, and /faults, where a test says how the next requests fail.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as core from "@medplum/core";
import { readJson } from "@medplum/definitions";
import { FhirRouter, MemoryRepository } from "@medplum/fhir-router";

for (const name of ["types", "resources"]) {
  core.indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
}
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));

const TOKEN = "the-access-token";
const CLIENT = `Basic ${btoa("towerpath:the-client-secret")}`;
const router = new FhirRouter();
let repository = new MemoryRepository();
let faults = [];

function errorsIn(resource) {
  try {
    return core.validateResource(resource).filter((issue) => issue.severity === "error");
  } catch (error) {
    if (!error.outcome) throw error;
    return error.outcome.issue.filter((issue) => issue.severity === "error");
  }
}

function validated(bundle) {
  const issue = [bundle, ...bundle.entry.map((entry) => entry.resource)].flatMap(errorsIn);
  return { resourceType: "OperationOutcome", issue };
}

async function fhir(method, url, body) {
  const outcome = body?.resourceType === "Bundle" && validated(body);
  if (outcome?.issue?.length) return [400, outcome];
  const config = { transactions: true };
  const request = { method, url, pathname: "", params: {}, query: {}, body, config };
  const [result, resource] = await router.handleRequest(request, repository);
  return [core.getStatus(result), resource ?? result];
}

async function answer({ method, url, headers }, body) {
  if (url === "/token") {
    if (headers.authorization !== CLIENT) return [401, { error: "invalid_client" }];
    return [200, { access_token: TOKEN, token_type: "Bearer", expires_in: 60 }];
  }
  const json = body ? JSON.parse(body) : undefined;
  if (url === "/validate") return [200, validated(json)];
  if (url === "/reset") [repository, faults] = [new MemoryRepository(), []];
  if (url === "/faults") faults = json;
  if (!url.startsWith("/fhir")) return [200, {}];
  if (headers.authorization !== `Bearer ${TOKEN}`) return [401, core.unauthorized];
  const fault = method === "POST" ? faults.shift() : undefined;
  if (fault?.status) return [fault.status, fault.body];
  const answered = await fhir(method, url.replace(/^\/fhir\/?/, ""), json);
  return fault?.loseAnswer ? [] : answered;
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request, await text(request));
  if (!status) return request.socket.destroy();
  response.writeHead(status, { "Content-Type": "application/json", Location: "/elsewhere" });
  response.end(typeof body === "string" ? body : JSON.stringify(body));
});
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}`));
process.stdin.resume().on("end", () => process.exit());
