import * as a2a from '../../a2a/traffic.ts';
import { calls, lose, steps } from './steps.ts';

const { artifact, chunk, failure, informal, json, message, openStream, result, rpc, sendRequest, task, update } = a2a;
const MINUTE = 60_000;

const sent =
  (...details) =>
  (tap) =>
    a2a.send(tap, ...details);
const polled =
  (...details) =>
  (tap) =>
    a2a.poll(tap, ...details);
const continued = (response, fields) => calls(sendRequest({ messageId: 'm2', taskId: 't1', ...fields }), response);
const done = result({ task: task('completed') });
const notFound = calls(rpc('GetTask', { id: 't1' }), failure(-32001));
const working = { task: task('working') };
const stream = (events, end) => (tap) =>
  openStream(tap)
    .emit(...events)
    .end(end);
const openEnded =
  (...events) =>
  (tap) =>
    openStream(tap).emit(...events);
const rawStream = (body, headers = a2a.SSE_TYPE) =>
  calls(rpc('SendStreamingMessage', { message: message() }), { headers, body });
const event = JSON.stringify({ jsonrpc: '2.0', id: 1, result: { task: task('completed') } });
const stamped = (state, second) => update(state, { timestamp: `2020-01-01T00:00:0${second}Z` });
const more = (text, fields) => chunk(text, { append: true, ...fields });
const holding = (...parts) => ({ artifacts: [{ artifactId: 'a', parts }] });
const started = calls(informal(), json({ state: 'working' }));
const beat = calls({ method: 'PATCH', path: '/a2a/task/t1', body: {} }, { status: 204 });

const twoStreams = (first, second) => (tap) => {
  const streams = [openStream(tap).emit(working, chunk('early')), a2a.subscribe(tap).emit(working)];
  streams[0].emit(...first, update('completed'));
  streams[1].emit(...second, update('completed'));
};

/** A call that is answered only after the task has completed. */
const overtaken = (request, response) => (tap) => {
  a2a.send(tap, 'working');
  const call = tap.begin(request);
  a2a.poll(tap, 'completed');
  call.respond(response);
  call.end();
};

export const A2A_TASKS = {
  'task-already-finished': [
    [/t1, which had been canceled for 1 min/, steps(sent('canceled'), MINUTE, continued(failure(-32004)))],
    [null, steps(sent('input-required'), continued(done))],
    [null, steps(calls(informal(), json({ state: 'completed' })), calls(informal()))],
  ],
  'task-reopened': [
    [/error: .*already completed, and is now reported as working/, steps(sent('completed'), polled('working'))],
    [/warning: .*accepted SendMessage/, steps(sent('completed'), continued(done))],
    [null, steps(sent('completed'), polled('completed'), continued(failure(-32004)))],
    [null, overtaken(rpc('GetTask', { id: 't1' }), result(task('working')))],
  ],
  'task-forgotten': [
    [/error: .*reported as working 1 min ago/, steps(sent('working'), MINUTE, notFound)],
    [/^info: /, steps(sent('completed'), notFound)],
    [null, notFound],
    [
      null,
      steps(sent('working'), calls(rpc('GetTaskPushNotificationConfig', { taskId: 't1', id: 'p' }), failure(-32001))),
    ],
  ],
  'task-id-wrong': [
    [/names task t1, and the answer is about t2/, continued(result({ task: task('completed', { id: 't2' }) }))],
    [/has finished/, steps(sent('completed'), sent('completed', {}, { messageId: 'm2' }))],
    [/had called unknown/, steps(notFound, continued(done))],
    [null, steps(sent('completed'), sent('completed'))],
    [null, continued(done)],
  ],
  'context-replaced': [
    [/sent the contextId "mine", and the agent answered with "c1"/, sent('completed', {}, { contextId: 'mine' })],
    [
      /belongs to the context "c1"/,
      steps(
        sent('input-required'),
        continued(result({ task: task('completed', { contextId: 'c2' }) }), { contextId: 'c2' }),
      ),
    ],
    [null, steps(sent('input-required', {}, { contextId: 'c1' }), continued(done))],
  ],
  'input-unanswered': [
    [/info: .*waited 15 min/, steps(sent('input-required'), 10 * MINUTE, polled('input-required'), 6 * MINUTE)],
    [
      /asked for \["city"\]/,
      steps(calls(informal(), json({ state: 'input_required', required_inputs: ['city'] })), 16 * MINUTE),
    ],
    [/has no taskId/, steps(sent('input-required'), calls(sendRequest({ messageId: 'm2', contextId: 'c1' })))],
    [
      null,
      steps(sent('input-required'), 14 * MINUTE, continued(done), 60 * MINUTE, calls(sendRequest({ contextId: 'c1' }))),
    ],
    [null, steps(polled('input-required'), 60 * MINUTE)],
    [null, steps(sent('input-required'), lose, 60 * MINUTE)],
  ],
  'stream-ended-early': [
    [
      /warning: The agent's side cut the stream after 1 min, 1 min after its last event, while the task was working/,
      stream([working, MINUTE], { outcome: 'server-closed' }),
    ],
    [/closed .* before its first event/, stream([])],
    [/info: The client left/, stream([working], { outcome: 'client-closed' })],
    [null, stream([working, update('auth-required')])],
    [null, stream([working], { dropped: 1 })],
    [null, stream([working], { outcome: 'capture-ended' })],
  ],
  'stream-left-open': [
    [/still open 5 s after/, openEnded(working, update('completed'), 6000)],
    [/still open/, openEnded({ message: message({ role: 'ROLE_AGENT' }) }, 6000)],
    [null, steps(stream([working, update('completed'), 4000]), MINUTE)],
    [null, openEnded(working, update('input-required'), MINUTE)],
  ],
  'stream-misframed': [
    [/no "data:" line/, rawStream(`${event}\n\n`)],
    [/blank line between them is missing/, rawStream(`data: ${event}\ndata: ${event}\n\n`)],
    [/error: .*no blank line after it/, rawStream(`data: ${event}\n`)],
    [/events with the Content-Type text\/plain/, rawStream(`data: ${event}\n\n`, { 'content-type': 'text/plain' })],
    [/one plain answer/, rawStream(event, a2a.JSON_TYPE)],
    [null, rawStream(`: ping\r\n\r\nid: 1\r\ndata:${event.replace(',', ',\r\ndata: ')}\r\n\r\n`)],
  ],
  'stream-buffered': [
    [/written 9 s apart arrived 1 ms apart/, stream([9000, working, stamped('working', 0), stamped('completed', 9)])],
    [null, stream([9000, working, stamped('working', 0), 8000, stamped('completed', 9)])],
    [null, stream([working, stamped('working', 0), stamped('completed', 9)])],
  ],
  'stream-order': [
    [/warning: .*begins with an update/, stream([update('completed')])],
    [/follows a Message/, stream([{ message: message({ role: 'ROLE_AGENT' }) }, working])],
    [/working follows completed/, stream([working, update('completed'), update('working')])],
    [null, stream([working, update('completed'), { task: task('completed') }])],
  ],
  'streams-differ': [
    [/differ within their last 3/, twoStreams([more('a'), more('bb')], [more('bb'), more('a')])],
    [/differ/, twoStreams([more('a'), more('ccc')], [more('bb')])],
    [null, twoStreams([more('a'), more('bb')], [more('a'), more('bb')])],
  ],
  'artifact-append-unknown': [
    [/"b", which was never started/, stream([working, chunk('x'), more('y', { artifactId: 'b' })])],
    [null, stream([working, chunk('x'), more('y')])],
    [null, (tap) => a2a.subscribe(tap).emit({ task: task('working', { artifacts: [artifact('x')] }) }, more('y'))],
    [null, (tap) => a2a.subscribe(tap).emit(more('y'))],
  ],
  'artifact-after-last-chunk': [
    [/^info: /, stream([working, chunk('x', { lastChunk: true }), more('y')])],
    [null, stream([working, chunk('x', { lastChunk: true }), chunk('anew'), more('y')])],
  ],
  'artifact-changed': [
    [
      /"a" of task t1 differs/,
      steps(sent('completed', holding({ text: 'x' })), polled('completed', holding({ text: 'y' }))),
    ],
    [/updated after the task was completed/, stream([working, update('completed'), chunk('x')])],
    [
      null,
      steps(sent('working', holding({ text: 'x' })), polled('completed', holding({ text: 'y' })), polled('completed')),
    ],
    [
      null,
      steps(
        sent(
          'completed',
          holding({ text: 'x' }, { text: 'y' }, { data: { a: 1, b: 2 } }, { url: 'https://f.test/a?v=1' }),
        ),
        polled('completed', holding({ text: 'xy' }, { data: { b: 2, a: 1 } }, { url: 'https://f.test/a?v=2' })),
      ),
    ],
  ],
  'task-stuck': [
    [/warning: .*no heartbeat for 5 min/, steps(started, beat, 6 * MINUTE)],
    [
      null,
      steps(
        started,
        beat,
        4 * MINUTE,
        beat,
        4 * MINUTE,
        calls({ method: 'GET', path: '/a2a/task/t1' }, json({ state: 'completed' })),
        9 * MINUTE,
      ),
    ],
    [null, steps(started, 300 * MINUTE)],
  ],
  'task-quiet': [
    [
      /info: .*working, and has shown no progress for 1 h/,
      steps(sent('working'), 50 * MINUTE, polled('working'), 11 * MINUTE),
    ],
    [null, openEnded(working, 50 * MINUTE, chunk('x'), 50 * MINUTE)],
    [null, steps(sent('working'), polled('input-required'), 120 * MINUTE)],
  ],
  'blocking-returned-early': [
    [/still working/, calls(sendRequest(), result(working))],
    [null, sent('working')],
    [null, calls(rpc('message/send', { message: a2a.message03() }), result(a2a.task03('working')))],
  ],
  'request-stale': [
    [/nonce "n1" was already used/, steps(calls(informal({ nonce: 'n1' })), calls(informal({ nonce: 'n1' })))],
    [/6 min in the past/, calls(informal({ timestamp: '2027-01-02T11:54:00Z' }))],
    [/10 min in the future/, (tap) => tap.exchange(informal({ timestamp: tap.now / 1000 + 600 }))],
    [
      null,
      steps(
        calls(informal({ nonce: 'n1', timestamp: '2027-01-02T12:56:00+01:00' })),
        calls(informal({ nonce: 'n2', timestamp: '2027-01-02T07:00:00' })),
      ),
    ],
  ],
};
