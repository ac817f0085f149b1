import { asString, isObject, type JsonObject } from '../../../model/json.ts';
import { parseEndpoint } from '../../../protocols/a2a/endpoint.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { OPERATIONS, UNNAMED_OPERATIONS, type Version } from '../../../protocols/a2a/operations.ts';
import { clip, type Seen } from '../rule.ts';
import { recent } from './recent.ts';

/** The credentials that every config seen for a webhook has had. */
export interface Webhook {
  token: boolean;
  authentication: boolean;
}

/** The push config that a request sets, if any. */
export function pushConfigOf({ operation, options }: A2aFacts): JsonObject | undefined {
  const config = operation === OPERATIONS.createConfig ? options : options?.taskPushNotificationConfig;
  return isObject(config) ? config : undefined;
}

export function requestNonce({ call, facts }: Seen<A2aFacts>): string | undefined {
  const nonce = isObject(facts.body) ? facts.body.nonce : undefined;
  return typeof nonce === 'string' || typeof nonce === 'number' ? `${call.connection.upstream} ${nonce}` : undefined;
}

/** What A2A traffic has shown beyond single tasks. */
export class AgentHistory {
  /** The versions in which each upstream has answered a call. */
  readonly versions = recent<Version[]>(1000);
  /** Where each upstream has served a card. */
  readonly cardPaths = recent<string>(1000);
  /** By path, since a webhook's host has one name for the agent and another behind its ingress. */
  readonly webhooks = recent<Webhook>(1000);
  /** When each nonce of the informal dialect was used. */
  readonly nonces = recent<number>(10_000);

  learn(seen: Seen<A2aFacts>): void {
    const { record, facts, call, message } = seen;
    const { upstream } = call.connection;
    if (record.type === 'request') {
      this.#learnWebhook(pushConfigOf(facts));
      const nonce = facts.version === 'informal' ? requestNonce(seen) : undefined;
      if (nonce !== undefined) this.nonces.set(nonce, message.time);
    } else if (facts.body === undefined || facts.answers > 1) return;
    else if (facts.operation === UNNAMED_OPERATIONS.card)
      this.cardPaths.set(upstream, clip(call.opening?.http?.path ?? ''));
    else if (facts.operation.answer === 'work') {
      const versions = this.versions.get(upstream) ?? [];
      if (!versions.includes(facts.version)) this.versions.set(upstream, [...versions, facts.version]);
    }
  }

  #learnWebhook(config: JsonObject | undefined): void {
    const path = config && parseEndpoint(config.url)?.path;
    if (!config || path === undefined) return;
    const earlier = this.webhooks.get(path) ?? { token: true, authentication: true };
    this.webhooks.set(path, {
      token: earlier.token && asString(config.token) !== undefined,
      authentication: earlier.authentication && isObject(config.authentication) && !!config.authentication.credentials,
    });
  }
}
