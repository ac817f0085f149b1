import { randomUUID } from 'node:crypto';
import { collect, type SdkClient } from './sdk.ts';

/** The calls that `runSession` makes, in order. */
export const SESSION_METHODS = [
  ...['SendMessage', 'SendMessage', 'GetTask', 'SendStreamingMessage', 'SendMessage', 'SendMessage', 'SendMessage'],
  ...['SendStreamingMessage', 'CancelTask'],
];

/** Takes a test agent through each kind of call, and returns what the client saw. */
export async function runSession(client: SdkClient) {
  const messageId = randomUUID();
  const reply = await client.send('reply héllo 上海', { messageId });
  const sent = await client.send('count the stock');
  const got = await client.get(sent.taskId);
  const streamed = await collect(client.stream('stream one two three'));
  const asked = await client.send('ask about the weather');
  const answered = await client.send('Lisbon', { taskId: asked.taskId, contextId: asked.contextId });
  const failed = await client.send('fail please');
  const slow = client.stream('slow work');
  const interrupted = [(await slow.next()).value, (await slow.next()).value];
  const canceled = await client.cancel(interrupted[0].taskId);
  interrupted.push(...(await collect(slow)));

  const intent = ({ taskId, state, text, statusText }) => ({ intentId: taskId, state, text: statusText ?? text });
  const intents = [
    { intentId: messageId, state: 'completed', text: reply.text },
    intent(got),
    { ...intent(streamed.at(-1)), text: streamed.map(({ text }) => text).join('') },
    ...[answered, failed, canceled].map(intent),
  ];
  return { reply, sent, got, streamed, asked, answered, failed, interrupted, canceled, intents };
}
