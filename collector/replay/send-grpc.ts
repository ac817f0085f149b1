import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import { Client, credentials, Metadata, status, type StatusObject } from '@grpc/grpc-js';
import { addressOf, authority } from '../model/address.ts';
import type { Header } from '../model/record.ts';
import { frameGrpcMessage } from '../wire/framing.ts';
import { headerValue } from '../wire/head.ts';
import type { OutgoingCall, RunningCall } from './call.ts';
import type { Tape } from './recorder.ts';
import type { TlsSettings } from './tls.ts';

const GRPC_TYPE: Header = ['content-type', 'application/grpc'];
/** The library makes up a status for these, which must not be recorded as the agent's. */
const BROKEN_OFF = /^(Connection dropped|Received RST_STREAM|(read|write) E[A-Z]+)/;
/** The library always sends a server name, and Node refuses an IP address as one. */
const NAMELESS_SERVER = 'ip.invalid';
const asIs = (bytes: Buffer): Buffer => bytes;

/** Every shape of call is a two-way stream on the wire, and messages are already bytes, so no schema is needed. */
export function sendGrpc(call: OutgoingCall, tls: TlsSettings, tape: Tape): Omit<RunningCall, 'ended'> {
  const metadata = new Metadata();
  for (const [name, value] of call.headers) {
    if (name.toLowerCase() === 'host') continue;
    metadata.add(name, name.toLowerCase().endsWith('-bin') ? Buffer.from(value, 'base64') : value);
  }
  const client = connect(call, tls);
  const stream = client.makeBidiStreamRequest(call.path, asIs, asIs, metadata);
  tape.request([GRPC_TYPE, ...call.headers]);

  let answered = false;
  const answer = (headers: Header[]): void => {
    if (!answered) tape.response(200, [GRPC_TYPE, ...headers.filter(([name]) => name !== GRPC_TYPE[0])]);
    answered = true;
  };
  stream.on('metadata', (received: Metadata) => answer(headersOf(received)));
  stream.on('data', (message: Buffer) => tape.data('server', frameGrpcMessage(message)));
  // The status says the same.
  stream.on('error', () => undefined);
  stream.on('status', ({ code, details, metadata: trailers }: StatusObject) => {
    // Messages that came before the status are delivered first.
    setImmediate(() => {
      const neverConnected = !answered && code === status.UNAVAILABLE && details.includes('No connection established');
      if (neverConnected) tape.end('upstream-down', /\bE[A-Z_]{4,}\b/.exec(details)?.[0] ?? details);
      else if (code !== status.OK && BROKEN_OFF.test(details)) tape.end('server-closed', details);
      else {
        answer([]);
        const said: Header[] = code === status.OK ? [] : [['grpc-message', encodeURI(details)]];
        tape.responseEnded([['grpc-status', String(code)], ...said, ...headersOf(trailers)]);
      }
      client.close();
    });
  });

  const write = (message: Uint8Array): void => {
    if (!stream.writable) return;
    tape.data('client', frameGrpcMessage(message));
    stream.write(Buffer.from(message));
  };
  const hangUp = (): void => stream.cancel();
  if (!call.body) {
    const connected = new Promise((resolve) => {
      client.waitForReady(Infinity, resolve);
      stream.on('status', resolve);
    });
    return { hangUp, stream: { connected, write, finish: () => stream.end() } };
  }
  write(call.body);
  stream.end();
  return { hangUp };
}

function connect({ origin, headers }: OutgoingCall, { ca, cert, key, rejectUnauthorized }: TlsSettings): Client {
  const url = new URL(origin);
  const address = addressOf(url);
  const secure = url.protocol === 'https:';
  const bytes = (pem?: string): Buffer | null => (pem === undefined ? null : Buffer.from(pem));
  const channel = secure
    ? credentials.createSsl(bytes(ca), bytes(key), bytes(cert), {
        rejectUnauthorized,
        checkServerIdentity: (_, shown) => checkServerIdentity(address.host, shown),
      })
    : credentials.createInsecure();
  const host = headerValue(headers, 'host');
  // Named outright, since a host called "unix" would otherwise be read as a scheme.
  return new Client(`dns:${authority(address)}`, channel, {
    ...(host !== undefined && { 'grpc.default_authority': host }),
    ...(secure && isIP(address.host) !== 0 && { 'grpc.ssl_target_name_override': NAMELESS_SERVER }),
    'grpc.enable_http_proxy': 0,
    'grpc.enable_retries': 0,
    'grpc.service_config_disable_resolution': 1,
    'grpc.use_local_subchannel_pool': 1,
    // The recorder has the limit on bodies, and marks what it cuts.
    'grpc.max_receive_message_length': -1,
  });
}

function headersOf(metadata: Metadata): Header[] {
  return Object.entries(metadata.toJSON()).flatMap(([name, values]) =>
    values.map((value): Header => [name, typeof value === 'string' ? value : value.toString('base64')]),
  );
}
