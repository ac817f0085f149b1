import { formatDuration } from '../../../model/units.ts';
import { headerValue, pathOf } from '../../../wire/head.ts';
import { clip, info } from '../rule.ts';
import { PUSH, requests, responses, type A2aRule } from './scope.ts';

export const WEBHOOK_RULES = [
  {
    code: 'webhook-token-missing',
    severity: 'warning',
    about:
      'A push notification has no credential, though every config seen for its path had one. With the token but without the configured `authentication`, it is `info`.',
    hint: "Send the config's token as X-A2A-Notification-Token, and its authentication as Authorization. The JavaScript SDK 0.3 sends only the token.",
    on: requests(PUSH),
    check: ({ record, call, history }) => {
      const path = pathOf(record.http?.path ?? '').replace(/\/$/, '');
      const webhook = history.agents.webhooks.get(path);
      if (!webhook || !(webhook.token || webhook.authentication)) return undefined;
      const { headers } = call.request;
      if (headerValue(headers, 'authorization') !== undefined) return undefined;
      const lacks = `The notification to ${clip(path) || '/'} lacks the ${webhook.authentication ? 'authentication' : 'token'} that its config has.`;
      if (headerValue(headers, 'x-a2a-notification-token') === undefined) return lacks;
      return webhook.authentication ? info(lacks) : undefined;
    },
  },
  {
    code: 'webhook-failed',
    severity: 'error',
    about: 'A webhook did not answer a push notification with 2xx.',
    hint: "Check the webhook's URL and token, and that it parses application/a2a+json, as 1.0 sends. Agents need not retry, so fetch the task with GetTask.",
    on: responses(PUSH),
    check: ({ record: { status = 0, error, ended } }) => {
      const said = error && error.message !== `HTTP ${status}` ? ` (${clip(error.message)})` : '';
      return status >= 300 && !ended ? `The webhook answered ${status}${said}.` : undefined;
    },
  },
  {
    code: 'webhook-after-delete',
    severity: 'warning',
    about: "A push notification came after all of its task's configs were deleted.",
    hint: 'Read the configs from the store for each notification, and share that store between replicas.',
    thresholds: ['webhook-stop'],
    on: requests(PUSH),
    check: (seen) => {
      const { memory, message, settings, whole } = seen;
      const lateMs = message.time - (memory?.task?.pushStoppedAt ?? Infinity);
      if (!whole || lateMs <= settings.thresholds['webhook-stop']) return undefined;
      return `The task is still notified ${formatDuration(lateMs)} after its push config was deleted.`;
    },
  },
] satisfies A2aRule[];
