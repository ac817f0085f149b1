import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import Database from 'better-sqlite3';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import WebSocket from 'ws';
import { run, startTap } from '../support/cli.ts';
import { connectMcp, startMcpServer } from '../support/mcp.ts';
import { startOtlpReceiver } from '../support/otlp.ts';
import { peerRuns, startPeer } from '../support/peer.ts';
import { missing } from '../support/programs.ts';
import { REDIS_SERVER, startRedis } from '../hub/redis.ts';
import { BINDINGS, collect, connect, SDKS, startAgent, startWebhook } from '../support/sdk.ts';
import * as plantings from './plantings.ts';

const { FIELDS, HEADERS, INNOCENT, planted, PLANTED, SCRIPT, TEXT } = plantings;
const TOKEN = 'dashboard-token-of-this-test';

/** A text as it is, in lower case as an index keeps it, and as it reads inside base64 at each alignment. */
function spellings(text) {
  const inBase64 = [0, 1, 2].map((shift) =>
    btoa(' '.repeat(shift) + text).slice(shift && shift + 1, Math.floor(((shift + text.length) * 4) / 3)),
  );
  return [text, text.toLowerCase(), ...inBase64];
}

/** Each place where `output` holds `text`, with what stands around it. */
function find(output, text) {
  return spellings(text).flatMap((spelling) => {
    const at = output.indexOf(spelling);
    return at === -1 ? [] : output.slice(Math.max(0, at - 200), at + 60);
  });
}

// The first test makes the capture that the others search.
describe.skipIf(missing(peerRuns(), "peer.py's Python packages") || missing(REDIS_SERVER, 'redis-server'))(
  'planted credentials',
  () => {
    const outputs = {};
    let tap, scripted, answers, directoryToken, identitySignatures;

    async function useSdks(webhookUrl) {
      for (const [index, sdk] of SDKS.entries()) {
        for (const binding of BINDINGS) {
          const client = await connect(tap.urls[index * 2], { sdk, binding, headers: HEADERS });
          const webhook = { url: `${webhookUrl}/hook?t=${planted('sdkhookurl')}`, token: planted('sdkhooktoken') };
          const { taskId } = await client.send(TEXT, { webhook });
          await client.get(taskId);
          await collect(client.stream(`fail ${TEXT}`));
        }
      }
    }

    async function useMcp(urls) {
      for (const [kind, url] of Object.entries(urls)) {
        const client = await connectMcp(url, kind, HEADERS);
        await client.callTool({ name: 'forecast', arguments: { city: TEXT, ...FIELDS } });
        await client.callTool({ name: 'broken' });
        await client.close();
      }
    }

    async function readApi(lastId) {
      const origin = new URL(tap.ready.ui).origin;
      const get = async (path) => {
        const response = await fetch(`${origin}/api${path}`, { headers: { authorization: `Bearer ${TOKEN}` } });
        // Many records have no raw bytes, and some intents no curl command.
        if (!/raw|curl/.test(path)) expect(response.status, path).toBe(200);
        return Buffer.from(await response.arrayBuffer()).toString('latin1');
      };
      const keys = new Set(tap.lines.flatMap(({ intentKey }) => intentKey ?? []));
      const paths = [
        ...[
          '/status',
          '/export',
          '/intents',
          '/exchanges',
          '/agents',
          '/findings',
          '/values?field=from',
          '/values?field=to',
        ],
        ...[...keys].flatMap((key) => [`/intents/${key}/chain`, `/replays/curl/${key}`]),
        ...Array.from({ length: lastId }, (_, index) => `/records/${index + 1}/raw`),
      ];
      const texts = [];
      for (const path of paths) texts.push(await get(path));
      const protocols = ['a2a-debugger', `token.${Buffer.from(TOKEN).toString('hex')}`];
      const feed = new WebSocket(`${origin.replace('http', 'ws')}/api/live?feed=records&after=0`, protocols);
      feed.on('message', (data) => texts.push(String(data)) && JSON.parse(data).more === false && feed.close());
      await once(feed, 'close');
      return texts.join('\n');
    }

    async function capture() {
      // The SDK logs each push notification.
      vi.spyOn(console, 'info').mockImplementation(() => {});
      const [peer, redis, otlp, webhook, grpc, ...rest] = await Promise.all([
        ...[startPeer(), startRedis(), startOtlpReceiver(), startWebhook(), plantings.startRefusingGrpcAgent()],
        ...[plantings.startScriptedAgent(SCRIPT), startMcpServer('streams'), startMcpServer('sse')],
        ...SDKS.map((sdk) => startAgent({ sdk })),
      ]);
      onTestFinished(() => Promise.all([peer, otlp, webhook, grpc, ...rest].map((server) => server.close())));
      const [script, streams, sse, ...agents] = rest;
      scripted = script;
      const others = {
        script,
        streams,
        sse,
        grpc,
        webhook,
        http: { port: peer.httpPort },
        control: { port: peer.grpcPort },
      };
      tap = await startTap(
        [...agents.flatMap(({ port, grpcPort }) => [port, grpcPort]), ...Object.values(others).map(({ port }) => port)],
        [
          ...[
            '--keys',
            peer.sidecarKeys,
            '--redact',
            'ssn,x-tenant',
            '--max-body',
            '64KiB',
            '--grace',
            '0s',
            '--ui',
            '0',
          ],
          ...['--otlp', otlp.url, '--otlp-payloads', '--redis', redis.url, '--health', '127.0.0.1:0'],
        ],
        { env: { A2A_DEBUGGER_TOKEN: TOKEN } },
      );
      const url = (name) => tap.urls[agents.length * 2 + Object.keys(others).indexOf(name)];
      const port = (name) => new URL(url(name)).port;

      answers = await plantings.playScript(SCRIPT, url('script'));
      const sent = ['protobuf', 'json'].map((identity) =>
        peer.send({ http: port('http'), grpc: port('control'), payload: FIELDS, identity }),
      );
      await Promise.all([
        useSdks(url('webhook')),
        useMcp({ streams: url('streams'), sse: url('sse') }),
        plantings.sendBrokenGrpc(url('grpc')),
      ]);
      [{ directoryToken }] = await Promise.all(sent);
      await fetch(`${url('script')}/last`, { headers: { 'x-step': '0' } });
      const last = await tap.waitFor(({ http }) => http?.path === '/last');

      outputs['the API'] = await readApi(last.id);
      const metrics = await (await fetch(`${tap.ready.health}/metrics`)).text();
      // Before a checkpoint, as well as after the last one.
      const files = () =>
        readdirSync(dirname(tap.db)).map((name) => readFileSync(join(dirname(tap.db), name), 'latin1'));
      const whileRunning = files();
      await tap.stop();
      outputs['the database'] = [...whileRunning, ...files()].join('');
      outputs['stdout and metrics'] = JSON.stringify(tap.lines) + metrics;
      outputs.OTLP = Buffer.concat(otlp.requests.map(({ body }) => body)).toString('latin1');
      outputs.Redis = await readStreams(redis.url);
      const commands = {
        query: ['query', '--keys', peer.bothKeys],
        intents: ['intents'],
        export: ['export'],
        HAR: ['export', '--format', 'har'],
      };
      for (const [name, args] of Object.entries(commands))
        outputs[name] = (await run([...args, '--db', tap.db])).stdout;

      const database = new Database(tap.db, { readonly: true });
      const headers = database
        .prepare('SELECT identity_header FROM records WHERE identity_header NOTNULL')
        .pluck()
        .all();
      identitySignatures = headers.map(signatureOf);
      database.close();
    }

    test('reach the agent and the caller unchanged', async () => {
      await capture();
      expect(scripted.received.slice(0, -1)).toEqual(SCRIPT.map(([{ body = '' }]) => Buffer.from(body)));
      expect(answers.slice(1)).toEqual(SCRIPT.slice(1).map(([, { body = '' }]) => Buffer.from(body)));
    });

    test('travelled in every protocol and transport', () => {
      const masked = tap.lines
        .filter((line) => line.masked)
        .map(({ protocol, transport, version }) =>
          `${protocol} ${transport} ${protocol === 'a2a' ? version : ''}`.trim(),
        );
      const a2a = ['jsonrpc', 'rest', 'grpc'].flatMap((transport) =>
        ['0.3', '1.0'].map((version) => `a2a ${transport} ${version}`),
      );
      expect(masked).toEqual(
        expect.arrayContaining([...a2a, 'a2a jsonrpc 0.1', 'envelope http', 'envelope grpc', 'mcp jsonrpc']),
      );
    });

    test.each(['stdout and metrics', 'the database', 'the API', 'query', 'intents', 'export', 'HAR', 'OTLP', 'Redis'])(
      'do not reach %s',
      (name) => {
        expect(find(outputs[name], INNOCENT)).not.toEqual([]);
        expect([PLANTED, directoryToken].flatMap((secret) => find(outputs[name], secret))).toEqual([]);
        // The one exception: the database keeps the identity header.
        const identities = identitySignatures.filter((signature) => find(outputs[name], signature).length > 0);
        expect(identities).toEqual(name === 'the database' ? identitySignatures : []);
        expect(identitySignatures.length).toBeGreaterThanOrEqual(4);
      },
    );
  },
);

/** The last bytes of the signature, which ends both forms of the header but for a few characters of JSON. */
function signatureOf(header) {
  return Buffer.from(header, 'base64').toString('latin1').slice(-24, -4);
}

async function readStreams(url) {
  const redis = new Redis(url);
  const streams = await Promise.all(
    (await redis.keys('*')).map((key) => redis.xrangeBuffer(key, '-', '+').catch(() => [])),
  );
  redis.disconnect();
  return Buffer.concat(streams.flat(Infinity)).toString('latin1');
}
