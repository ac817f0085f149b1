import type { IntentSummary } from '../model/intent.ts';
import type { Finding, Protocol, TrafficRecord } from '../model/record.ts';
import type { Message } from '../protocols/codec.ts';
import { partiesOf } from '../protocols/parties.ts';
import type { NoticeEvent } from '../wire/events.ts';
import { parseCardKeys } from './rules/card-keys.ts';
import { History, type IntentMemory } from './rules/history/history.ts';
import { RULES } from './rules/index.ts';
import { findingOf, STOP, type Rule, type RuleSettings, type Scope, type Seen, type Timer } from './rules/rule.ts';
import { parseThresholds } from './rules/thresholds.ts';
import { Waits } from './rules/waits.ts';

export interface DiagnosisOptions {
  /** As given with `--threshold NAME=VALUE`. */
  thresholds: Record<string, string>;
  routes: RuleSettings['routes'];
  /** The content of the file of keys that Agent Card signatures are checked against. */
  cardKeys?: string;
}

/** A finding that belongs to no message. */
export interface Raised {
  finding: Finding;
  time: number;
  intent?: IntentSummary;
  from?: string;
  to?: string;
  protocol?: Protocol;
}

type Pending = Omit<Raised, 'time'>;

interface Active {
  rule: Rule;
  waits: Waits<Pending> | undefined;
}

/** The rules for one protocol, record type and method. */
interface Selection {
  clean: Active[];
  troubled: Active[];
}

const NO_FACTS = {};
const SCOPED_METHODS = new Set<unknown>(RULES.flatMap(({ on }) => on?.methods ?? []));

/** Runs the rules. It throws a `UserError` for a bad threshold or key file. */
export class Diagnosis {
  readonly #settings: RuleSettings;
  readonly #history = new History();
  readonly #rules: Active[];
  readonly #selections: Record<string, Record<string, Map<unknown, Selection> | undefined> | undefined> = {};

  constructor({ thresholds, routes, cardKeys }: DiagnosisOptions) {
    this.#settings = { thresholds: parseThresholds(thresholds), routes, cardKeys: parseCardKeys(cardKeys) };
    this.#rules = RULES.map((rule) => ({
      rule,
      waits: rule.timer && new Waits(this.#settings.thresholds[rule.timer.after]),
    }));
  }

  /** Adds to the findings of a message's record, which has not yet been folded into its intent. */
  inspect(message: Message, memory: IntentMemory | undefined, sawStart: boolean): void {
    const { record, call, intent, facts = NO_FACTS } = message;
    const history = this.#history;
    const whole = sawStart && intent !== undefined && !intent.incomplete && !history.lostSince(intent);
    const seen: Seen = {
      message,
      record,
      call,
      facts,
      intent,
      memory,
      whole,
      history,
      settings: this.#settings,
      flaws: undefined,
    };
    const selection = this.#select(record);
    const troubled = (record.error ?? record.cut ?? record.unreadable ?? record.ended) !== undefined;
    for (const { rule, waits } of troubled ? selection.troubled : selection.clean) {
      const verdict = rule.check?.(seen);
      if (verdict !== undefined) record.findings.push(findingOf(rule, verdict));
      if (waits && rule.timer) watch(rule, rule.timer, waits, seen);
    }
    history.learn(seen);
  }

  notice(event: NoticeEvent): Raised[] {
    const { time, connection } = event;
    if (event.notice === 'missed' || event.notice === 'unparsed') this.lostTraffic(time);
    const { from, to } = partiesOf(connection);
    return RULES.flatMap((rule) => {
      const verdict = rule.notice?.(event);
      return verdict === undefined ? [] : { finding: findingOf(rule, verdict), time, from, to };
    });
  }

  /** The findings whose time has come, each dated when it fell due. */
  tick(now: number): Raised[] {
    const raised: Raised[] = [];
    for (const { waits } of this.#rules) {
      if (waits?.size) for (const { due, value } of waits.takeDue(now)) raised.push({ ...value, time: due });
    }
    return raised.sort((first, second) => first.time - second.time);
  }

  /** What was awaited may have been in the part that was lost. */
  lostTraffic(now: number): void {
    this.#history.lostAt = now;
    for (const { waits } of this.#rules) waits?.clear();
  }

  /** Waits know an intent by its start, which a join can move. */
  startMoved(intent: IntentSummary, formerStart: string): void {
    const [former, present] = [waitKeyOf(intent, formerStart), waitKeyOf(intent)];
    for (const { waits } of this.#rules) waits?.rename(former, present);
  }

  #select(record: TrafficRecord): Selection {
    const byMethod = ((this.#selections[record.protocol ?? 'other'] ??= {})[record.type] ??= new Map());
    // Traffic can invent methods without end, so those that no rule names share one entry.
    const method = SCOPED_METHODS.has(record.method) ? record.method : undefined;
    let selection = byMethod.get(method) as Selection | undefined;
    if (!selection) {
      const troubled = this.#rules.filter(({ rule }) => rule.on && covers(rule.on, record));
      byMethod.set(method, (selection = { troubled, clean: troubled.filter(({ rule }) => !rule.on?.troubled) }));
    }
    return selection;
  }
}

function covers(
  { protocols, types, methods }: Scope,
  { protocol = 'other', type, method = '' }: TrafficRecord,
): boolean {
  return (
    (protocols?.includes(protocol) ?? true) && (types?.includes(type) ?? true) && (methods?.includes(method) ?? true)
  );
}

function watch(rule: Rule, timer: Timer<unknown>, waits: Waits<Pending>, seen: Seen): void {
  const { intent, message, call, record } = seen;
  const key = waits.size > 0 ? keyOf(timer, seen) : undefined;
  const step = timer.watch(seen, key !== undefined && waits.has(key));
  if (step === STOP) waits.stop(key);
  else if (step !== undefined) {
    const { from, to } = call.opening ?? record;
    const started = key ?? keyOf(timer, seen);
    const pending = { finding: findingOf(rule, step), intent, from, to, protocol: record.protocol };
    if (started !== undefined) waits.start(started, message.time, pending);
  }
}

function keyOf(timer: Timer<unknown>, seen: Seen): unknown {
  if (timer.key) return timer.key(seen);
  return seen.intent && !seen.message.provisional ? waitKeyOf(seen.intent) : undefined;
}

/** An intent that leaves memory comes back from the store as another object, with the same start and id. */
function waitKeyOf(intent: IntentSummary, start = intent.time): string {
  return start + intent.intentId;
}
