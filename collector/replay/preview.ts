import type { Keyring } from '../keys/keyring.ts';
import type { Entry } from '../model/batch.ts';
import type { Header } from '../model/record.ts';
import type { Masker } from '../protocols/masking/masker.ts';
import type { OutgoingCall } from './call.ts';
import { openCaptured } from './envelope-payload.ts';
import { parseExactly, stringifyExactly } from './exact-json.ts';

/** A call as a dry run shows it. */
export interface ShownCall {
  name: string;
  method: string;
  url: string;
  headers: Header[];
  body?: unknown;
  size?: number;
}

/** Masked like a record, since it holds a newly signed identity and whatever credentials the user gave. */
export function showCall(call: OutgoingCall, masker: Masker): ShownCall {
  const mask = masker.forCall();
  const headers = mask.headers(call.headers, call.name === 'StreamControl' ? ['intent_id'] : undefined);
  const url = call.origin + mask.target(call.path);
  const holder = { body: structuredClone(call.shown) };
  mask.json(holder);
  return { name: call.name, method: call.method, url, headers, body: holder.body, size: call.body?.length };
}

/** A request's payload as text to edit. It comes from the plaintext where it can, so that numbers keep their digits. */
export function editablePayload(request: Entry, keyring: Keyring): string | undefined {
  const { payload, protocol, masked } = request.record;
  if (payload === undefined) return undefined;
  const plaintext = protocol === 'envelope' && !masked ? openCaptured(request, keyring)?.plaintext : undefined;
  return stringifyExactly(plaintext ? parseExactly(plaintext.toString()) : payload, 2);
}
