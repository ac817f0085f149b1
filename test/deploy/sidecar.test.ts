import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { freePort, start, tempFolder } from '../support/cli.ts';

const manifest = readFileSync(new URL('../../deploy/sidecar.yaml', import.meta.url), 'utf8');
const [deployment, service] = parseAllDocuments(manifest).map((document) => document.toJS());
const [sidecar] = deployment.spec.template.spec.initContainers;

test("the sidecar's command line passes its probes with no agent and no disk, and names the pod", async () => {
  const notAFolder = join(tempFolder(), 'file');
  writeFileSync(notAFolder, '');
  const agentPort = await freePort();
  const args = sidecar.args.map((arg) =>
    arg.replace(/^0\.0\.0\.0:\d+/, '127.0.0.1:0').replace(':9000', `:${agentPort}`),
  );
  const env = { POD_NAME: 'inventory-7d9f', A2A_DEBUGGER_DB: join(notAFolder, 'capture.db'), A2A_DEBUGGER_UI: '0' };
  const tap = await start(args, { env });

  for (const { httpGet } of [sidecar.startupProbe, sidecar.readinessProbe, sidecar.livenessProbe]) {
    expect(sidecar.args).toContain(`0.0.0.0:${httpGet.port}`);
    expect((await fetch(tap.ready.health + httpGet.path)).status).toBe(200);
  }
  expect(sidecar.args[1]).toMatch(`:${service.spec.ports[0].targetPort}=`);
  expect((await fetch(tap.ready.routes[0].listener)).status).toBe(502);
  await tap.waitFor(({ type }) => type === 'request');
  expect(await tap.stop()).toBe(0);
  expect(new Set(tap.lines.map(({ source }) => source))).toEqual(new Set([env.POD_NAME]));
});
