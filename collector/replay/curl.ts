import { isUtf8 } from 'node:buffer';
import type { Entry } from '../model/batch.ts';
import { UserError } from '../model/errors.ts';
import { isObject } from '../model/json.ts';
import { printable } from '../model/printable.ts';
import type { Header } from '../model/record.ts';
import { IDENTITY_HEADER } from '../protocols/envelope/identity.ts';
import { containsMask } from '../protocols/masking/marker.ts';
import { frameGrpcMessage } from '../wire/framing.ts';
import { jsonBody, rebuiltSend } from './a2a-request.ts';
import { capturedBody, carrierOf, lastingHeaders, originOf, targetOf, TOKEN } from './addressing.ts';
import type { Original } from './original.ts';
import { firstRequest } from './outcome.ts';

const MARKERS = /\[masked-[0-9a-f]+\]/g;
const PLACEHOLDER = 'YOUR_CREDENTIAL';

/** Nothing is special inside single quotes, in any POSIX shell. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The intent's first request as a command. Credentials are placeholders, the identity header among them. */
export function curlCommand(original: Original): string {
  const isEnvelope = original.summary.protocol === 'envelope';
  const request = firstRequest(original);
  if (!request) throw new UserError('The request of this intent was not captured.');
  const { record } = request;
  const carrier = carrierOf(record);
  const origin = originOf(record);
  const method = record.http?.method ?? 'POST';
  if (!TOKEN.test(method)) throw new UserError('The captured request has no usable method.');

  const headers = lastingHeaders(record).map(([name, value]): Header => {
    return [
      name,
      name.toLowerCase() === IDENTITY_HEADER ? 'YOUR_IDENTITY_HEADER' : value.replace(MARKERS, PLACEHOLDER),
    ];
  });
  if (carrier === 'grpc') headers.push(['content-type', 'application/grpc'], ['te', 'trailers']);
  const words = [
    `curl --globoff --path-as-is --no-buffer -X ${quoted(method)} ${quoted(origin + targetOf(record).replace(MARKERS, PLACEHOLDER))}`,
    ...(carrier === 'http1' ? [] : [origin.startsWith('https:') ? '--http2' : '--http2-prior-knowledge']),
    ...(carrier === 'grpc' || isEnvelope ? ['--output answer.bin'] : []),
    ...headers.map(([name, value]) => `-H ${quoted(printable(value === '' ? `${name};` : `${name}: ${value}`))}`),
  ];

  const body = carrier === 'grpc' ? frameGrpcMessage(bodyOf(request)) : bodyOf(request);
  const text = isUtf8(body) ? body.toString() : undefined;
  // A control character would act on the terminal that it is pasted into, so such a body travels as base64.
  const isPlain = text !== undefined && printable(text) === text;
  if (body.length > 0) words.push(isPlain ? `--data-raw ${quoted(text)}` : '--data-binary @-');
  const command = words.join(' \\\n  ');
  return isPlain ? command : `printf %s ${quoted(body.toString('base64'))} | base64 -d | ${command}`;
}

function bodyOf(request: Entry): Buffer {
  const { record, raw } = request;
  const rebuildable = record.protocol === 'a2a' && record.transport !== 'grpc' && containsMask(record.payload);
  if (raw || record.cut || !rebuildable || !isObject(record.payload)) return capturedBody(request);
  return Buffer.from(jsonBody(rebuiltSend(record.payload, record)).replace(MARKERS, PLACEHOLDER));
}
