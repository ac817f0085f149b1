import { isObject } from '../../../model/json.ts';
import type { A2aFacts } from '../../../protocols/a2a/facts.ts';
import { clientNamesTasks, OPERATIONS, UNNAMED_OPERATIONS } from '../../../protocols/a2a/operations.ts';
import { info, type Seen, type Verdict } from '../rule.ts';
import { list, object, Walk, type Check, type Flaw } from './checks.ts';
import { WORK_SCHEMAS, type WorkSchema } from './work.ts';

const SHOWN_FLAWS = 3;

function schemaOf({ version, transport, body }: A2aFacts, walk: Walk): WorkSchema {
  if (version === '1.0') return WORK_SCHEMAS['1.0'];
  if (clientNamesTasks(version)) return WORK_SCHEMAS.loose;
  if (transport !== 'rest' && transport !== 'grpc') return WORK_SCHEMAS['0.3 JSON'];
  // The text of 0.3 can be read as wanting the JSON-RPC spelling over REST too.
  const tagged = isObject(body) && ('kind' in body || (isObject(body.message) && 'parts' in body.message));
  if (!tagged) return WORK_SCHEMAS['0.3 proto'];
  walk.report('dialect', 'has the kind and parts of JSON-RPC, where the official SDKs want content over REST', true);
  return WORK_SCHEMAS['0.3 JSON'];
}

function checkOf({ record, facts }: Seen<A2aFacts>, schema: WorkSchema): Check | undefined {
  const { operation } = facts;
  if (operation === UNNAMED_OPERATIONS.push) return record.type === 'request' ? schema.event : undefined;
  if (record.type === 'request') return operation.sends && schema.send;
  if (operation === OPERATIONS.list)
    return isObject(facts.body) ? object(true, { tasks: list(schema.task) }) : undefined;
  if (operation.answer !== 'work') return undefined;
  return (operation.sends ?? operation.streams) ? schema.event : schema.task;
}

/** What a request without a message needs is read from its translation, since it may be in the URL. */
function checkIds({ record, facts: { operation, taskId, options, version } }: Seen<A2aFacts>, walk: Walk): void {
  const aboutTask = operation.answer === 'work' || operation.name.includes('Config');
  if (aboutTask && taskId === undefined) walk.report('invalid', 'names no task');
  if (operation === OPERATIONS.createConfig && !options?.url) walk.report('invalid', 'lacks the url of the webhook');
  const snake =
    version === '1.0' ? /[?&]((?:history|page|context|status|include)_\w+)=/.exec(record.http?.path ?? '') : null;
  if (snake) walk.report('spelling', `has the query name ${snake[1] ?? ''}, which must be in camelCase`);
}

function findFlaws(seen: Seen<A2aFacts>): Flaw[] {
  const { record, facts } = seen;
  const walk = new Walk();
  const isRequest = record.type === 'request';
  if (record.unreadable !== undefined || (!isRequest && facts.body === undefined)) return walk.flaws;
  if (Array.isArray(seen.message.wire) && facts.transport === 'jsonrpc') return walk.flaws;
  const check: Check = checkOf(seen, schemaOf(facts, walk)) ?? (() => isRequest && checkIds(seen, walk));
  if (facts.transport === 'jsonrpc') walk.enter(isRequest ? 'params' : 'result', facts.body, check);
  else check(facts.body, walk);
  return walk.flaws;
}

/** Several rules ask about each message, and one walk serves them all. */
export function flawsOf(seen: Seen<A2aFacts>): readonly Flaw[] {
  return (seen.flaws ??= findFlaws(seen));
}

/** One sentence for a list of flaws, at `info` when all are minor. */
export function describeFlaws(lead: string, flaws: readonly Flaw[]): Verdict | undefined {
  if (flaws.length === 0) return undefined;
  const ranked = flaws.toSorted((first, second) => Number(first.minor) - Number(second.minor));
  const more = flaws.length > SHOWN_FLAWS ? '; and more' : '';
  const message = `${lead}: ${ranked
    .slice(0, SHOWN_FLAWS)
    .map(({ text }) => text)
    .join('; ')}${more}.`;
  return ranked[0]?.minor ? info(message) : message;
}
