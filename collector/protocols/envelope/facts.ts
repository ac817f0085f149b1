/**
 * `message.facts` of every envelope-protocol message: the evidence that rules need beyond the record. It holds no key
 * material. The record itself has `identity`, `envelope`, `signature`, `status` and `error`.
 */
export interface EnvelopeFacts {
  /** On `Intent` and `Register` requests, when `record.identity` is absent. */
  identityFault?: 'missing' | 'malformed';
  /** What the keyring lists for `record.identity.agentId`, in the file's order and case. */
  capabilities?: readonly string[];
  /** A body that should have been an envelope and is not. A body cut by a limit is never called malformed. */
  malformed?: Malformed;
  /** On every whole envelope, request or answer. */
  seal?: SealFacts;
  /** On an `Intent` answer: HTTP 200 with no body. */
  emptyAnswer?: true;
  /** On `control` records, when the message fits the schema. */
  control?: { reason?: string; stage?: string };
  /** On a `Register` request, when the message fits the schema. */
  endpoint?: string;
}

export interface Malformed {
  /** `newlines-stripped` and `file-name` are the two curl slips: `-d` for `--data-binary`, and a missing `@`. */
  shape: 'newlines-stripped' | 'file-name' | 'empty' | 'json' | 'text' | 'binary';
  /** Where the protobuf parse failed. */
  detail: string;
}

export interface SealFacts {
  /** In base64. Absent when the metadata has none and no key opened the message. */
  nonce?: string;
  /** The GCM tag in base64. Equal nonces with equal tags are one message sent twice, which is no reuse. */
  tag: string;
  /** Set once a key opened it, or was seen to fit: a one-way fingerprint of that key. */
  keyId?: string;
  /** Set when it was not opened. */
  failure?: SealFailure;
  /** Set when it was opened and the plaintext is not JSON. JSON that only passes a limit does not count. */
  notJson?: 'empty' | 'text' | 'binary';
}

export type SealFailure =
  /** `missing` says what the keyring lacks, as a phrase such as "no keyring was given". */
  | { cause: 'no-key'; missing: string }
  /** No key yields anything like a payload: the key is wrong or rotated, or else the nonce was changed. */
  | { cause: 'wrong-key'; tried: readonly string[] }
  /**
   * The key named by `key` yields readable text, so it is right, yet the tag fails. When `signed` is true the sender's
   * signature holds over that text, so the ciphertext is whole and the fault is in the tag or the associated data.
   */
  | { cause: 'damaged'; key: string; signed: boolean }
  /** The nonce or the tag has an impossible length, which `detail` gives. No key could open it. */
  | { cause: 'unusable'; detail: string }
  /** The payload is JSON in clear. */
  | { cause: 'not-encrypted' };
