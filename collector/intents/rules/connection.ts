import { formatDuration } from '../../model/units.ts';
import { headerValue } from '../../wire/head.ts';
import { clip, info, isPastLimit, type Rule, type Scope, type Seen } from './rule.ts';

const AGENT_TRAFFIC: Scope = { protocols: ['envelope', 'a2a', 'mcp'], troubled: true };
/** The defaults of HTTP clients and proxies, and what people type. */
const ROUND_TIMEOUTS_MS = [
  1, 2, 3, 5, 10, 15, 20, 25, 29, 30, 45, 60, 90, 100, 120, 180, 240, 300, 600, 900, 1800, 3600,
].map((seconds) => seconds * 1000);
const GRPC_UNITS_MS: Record<string, number> = { H: 3_600_000, M: 60_000, S: 1000, m: 1, u: 1e-3, n: 1e-6 };

/** A client's timer starts before its request arrives, and fires a little late. */
function isAbout(ms: number, timeoutMs: number): boolean {
  return Math.abs(ms - timeoutMs) <= Math.min(timeoutMs * 0.06, 250 + timeoutMs * 0.005);
}

function timeoutHit({ record, call, history, message }: Seen): string | undefined {
  const waitedMs = record.durationMs ?? 0;
  const [, amount, unit = ''] = /^(\d+)(\w)$/.exec(headerValue(call.request.headers, 'grpc-timeout') ?? '') ?? [];
  const deadlineMs = Number(amount) * (GRPC_UNITS_MS[unit] ?? NaN);
  if (waitedMs >= deadlineMs * 0.9) return `at its gRPC deadline of ${formatDuration(deadlineMs)}`;
  const total = ROUND_TIMEOUTS_MS.find((timeoutMs) => isAbout(waitedMs, timeoutMs));
  if (total !== undefined)
    return `after ${formatDuration(waitedMs)}, which looks like a timeout of ${formatDuration(total)}`;
  const silentMs = message.time - (history.streams.get(call)?.lastEventAt ?? NaN);
  const idle = ROUND_TIMEOUTS_MS.find((timeoutMs) => isAbout(silentMs, timeoutMs));
  return idle === undefined
    ? undefined
    : `after ${formatDuration(silentMs)} of silence, which looks like a read timeout of ${formatDuration(idle)}`;
}

/** The first that fits the error's code or words. */
const TLS_CAUSES: [RegExp, cause: string, hint: string][] = [
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID|CERTIFICATE_EXPIRED/,
    'the certificate is outside its dates',
    "Renew the certificate, or mend the host's clock.",
  ],
  [
    /ALTNAME|HOSTNAME_MISMATCH/,
    'the certificate is for another name',
    'Use a name that the certificate lists, or issue one for this name.',
  ],
  [
    /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)|CERT_UNTRUSTED/,
    "the debugger does not trust the certificate's issuer",
    'Give the issuing CA with --upstream-ca (for clients, --client-ca), and check that the server sends its whole chain.',
  ],
  [
    /CERTIFICATE_REQUIRED|PEER_DID_NOT_RETURN/,
    'a client certificate is required',
    'Give the caller a certificate that the other side trusts; for the debugger, --upstream-cert and --upstream-key.',
  ],
  [
    /UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_UNKNOWN/,
    "the peer does not trust the debugger's certificate",
    "Add the CA of the debugger's certificate to the peer's trust store.",
  ],
  [
    /WRONG_VERSION_NUMBER|HTTP_REQUEST|PACKET_LENGTH_TOO_LONG/,
    'the peer does not speak TLS',
    'Use http:// where there is no TLS, and https:// where there is.',
  ],
  [
    /NO_APPLICATION_PROTOCOL/,
    'the two sides share no HTTP version',
    'Let both offer the same protocol by ALPN; gRPC needs h2.',
  ],
  [
    /PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL|NO_SHARED_CIPHER|HANDSHAKE_FAILURE/,
    'the two sides share no TLS version or cipher',
    'Allow TLS 1.2 or later on both, and check whether a client certificate is required.',
  ],
  [
    /ECONNRESET|socket hang up/,
    'the peer hung up during the handshake',
    'A client does so when it does not trust the certificate; a server, when it does not speak TLS or know the name.',
  ],
];

export const CONNECTION_RULES = [
  {
    code: 'upstream-down',
    severity: 'error',
    about: 'The debugger could not connect to the agent, so the call never reached it.',
    hint: "Check that the agent is running, and that the route's upstream names the address and port it listens on.",
    on: { types: ['response'], troubled: true },
    check: ({ record, call }) =>
      record.ended === 'upstream-down'
        ? `The call to ${call.connection.upstream} failed: ${record.error?.message ?? ''}.`
        : undefined,
  },
  {
    code: 'answer-cut',
    severity: 'error',
    about: "The agent's side closed the connection before its answer was whole.",
    hint: "Look for a crash or a restart in the agent's log. If it happens at once on a reused connection, make the agent's keep-alive timeout longer than the client's.",
    on: { ...AGENT_TRAFFIC, types: ['response'] },
    check: ({ record, call }) => {
      if (record.ended !== 'server-closed' || call.streamed || record.method === 'StreamControl') return undefined;
      const got = call.response ? (record.unreadable ?? 'its answer had begun') : 'it had not begun to answer';
      return `The agent's side hung up after ${formatDuration(record.durationMs ?? 0)}: ${got}.`;
    },
  },
  {
    code: 'client-timeout',
    severity: 'warning',
    about:
      'A caller hung up at its gRPC deadline, or after a round time such as 5, 30 or 60 seconds. On a stream, or at any other time, it is `info`.',
    hint: "Raise the client's timeout (httpx waits 5 s by default), or stream, or send with returnImmediately and poll. The agent may still do the work, so a retry can do it twice.",
    on: { protocols: ['envelope', 'a2a'], types: ['response'], troubled: true },
    check: (seen) => {
      const { record, call } = seen;
      if (record.ended !== 'client-closed' || record.method === 'StreamControl') return undefined;
      // A client that leaves a stream after its end has waited for nothing.
      if (call.streamed && !record.findings.some(({ code }) => code === 'stream-ended-early')) return undefined;
      const timeout = timeoutHit(seen);
      if (call.streamed) return timeout && info(`The client left the stream ${timeout}.`);
      return timeout
        ? `The client hung up ${timeout}.`
        : info(`The client hung up after ${formatDuration(record.durationMs ?? 0)}, before its answer.`);
    },
  },
  {
    code: 'request-cut',
    severity: 'warning',
    about: 'A connection closed in the middle of a request body.',
    hint: 'Check that Content-Length counts bytes rather than characters, and look at the body limit of the agent and of any proxy.',
    on: { ...AGENT_TRAFFIC, types: ['request'] },
    check: ({ record: { cut, unreadable } }) =>
      cut && unreadable?.includes('cut off') ? `The request is incomplete: ${unreadable}.` : undefined,
  },
  {
    code: 'limit-passed',
    severity: 'info',
    about:
      "A message passed one of the debugger's own limits, so it was not decoded or checked. The traffic itself went through whole.",
    hint: 'Raise the option that the finding names, if you need to read such messages.',
    on: AGENT_TRAFFIC,
    check: ({ record }) => (isPastLimit(record) ? `Not decoded: ${record.unreadable ?? ''}.` : undefined),
  },
  {
    code: 'tls-failed',
    severity: 'error',
    about:
      'A TLS handshake failed, between the client and the debugger or between the debugger and the agent. The finding names the cause.',
    hint: 'Try the same address with openssl s_client, and compare the TLS settings of the two sides.',
    notice: ({ notice, side, detail, connection }) => {
      if (notice !== 'tls') return undefined;
      const [pattern, cause = 'for an unknown reason', hint] =
        TLS_CAUSES.find(([candidate]) => candidate.test(detail)) ?? [];
      const message = `The TLS handshake with ${side === 'client' ? `the client ${connection.client}` : connection.upstream} failed: ${cause} (${clip(detail)}).`;
      // Port probes connect and leave, too.
      return { message, hint, severity: side === 'client' && pattern?.test('ECONNRESET') ? 'info' : 'error' };
    },
  },
  {
    code: 'goaway',
    severity: 'warning',
    about: 'An HTTP/2 peer closed its connection with an error code. GOAWAY with `NO_ERROR` is a normal shutdown.',
    hint: "Every open call on the connection ends with it. Look in that side's log; ENHANCE_YOUR_CALM means too many pings or resets.",
    notice: ({ notice, side, detail }) =>
      notice === 'goaway' && !/^(?:NO_ERROR|CANCEL)|too_many_pings/.test(detail)
        ? `The ${side} closed the connection with GOAWAY ${clip(detail)}.`
        : undefined,
  },
  {
    code: 'traffic-unparsed',
    severity: 'info',
    about: "A connection's bytes are not HTTP, or pass a limit, so the rest of it is relayed but not captured.",
    hint: 'If it is TLS, let the tap end it with --tls-cert and --tls-key, or tap behind whatever does. If it is not agent traffic, nothing is wrong.',
    notice: ({ notice, side, detail }) =>
      notice === 'unparsed' ? `What the ${side} sent is not captured: ${clip(detail)}.` : undefined,
  },
  {
    code: 'traffic-missed',
    severity: 'info',
    about:
      'A passive capture lost packets, or joined a connection late. Rules that need history stay quiet about the intents then under way.',
    hint: 'Start the capture before the agents connect, with whole packets and a larger buffer, or use the tap.',
    notice: ({ notice, side, detail }) =>
      notice === 'missed' ? `Some of what the ${side} sent is missing: ${clip(detail)}.` : undefined,
  },
] satisfies Rule[];
