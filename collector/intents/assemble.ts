import type { A2aMessage, A2aPayload, Artifact, Part } from '../model/a2a.ts';
import { isObject } from '../model/json.ts';
import type { TrafficRecord } from '../model/record.ts';
import { isTerminal } from '../model/states.ts';
import { objectsIn, statusOf, textOfArtifacts, textOfParts, workOf } from '../protocols/a2a/parts.ts';

export interface Assembled {
  /** The conversation in order, each message once. */
  messages: A2aMessage[];
  artifacts: Artifact[];
  /** The text of the artifacts. Without artifacts, the last thing that the agent said. */
  text: string | undefined;
}

type Whole = Artifact & { parts: Part[] };

/** One sequence of events: an exchange, or all push notifications together. */
interface Feed {
  artifacts: Map<string, Whole>;
  ended: boolean;
}

/** Puts together what the records of one intent carried. They must be in the order of their ids. */
export function assemble(records: Iterable<TrafficRecord>): Assembled {
  const conversation = new Conversation();
  const artifacts = new Artifacts();
  let answer: string | undefined;
  for (const record of records) {
    if (record.protocol !== 'a2a') {
      if (record.type === 'response' && !record.error) answer = record.text ?? answer;
      continue;
    }
    const payload = workOf(record);
    conversation.add(payload);
    artifacts.add(record, payload);
  }
  const { messages } = conversation;
  const whole = artifacts.list();
  const said = messages.findLast(({ role }) => role === 'ROLE_AGENT');
  return {
    messages,
    artifacts: whole,
    text: whole.length > 0 ? textOfArtifacts(whole) : (textOfParts(said?.parts) ?? answer),
  };
}

class Conversation {
  readonly messages: A2aMessage[] = [];
  readonly #seen = new Set<string>();

  add(payload: A2aPayload): void {
    for (const message of objectsIn(payload.task?.history)) this.#add(message, true);
    this.#add(payload.message, false);
    this.#add(statusOf(payload)?.message, true);
  }

  /** Old dialects have no ids, so only its content tells that a snapshot repeats a message. */
  #add(sent: unknown, mayRepeat: boolean): void {
    if (!isObject(sent)) return;
    const message: A2aMessage = sent;
    const key = JSON.stringify(message.messageId ?? [message.role, message.parts]);
    if (this.#seen.has(key) && (mayRepeat || message.messageId !== undefined)) return;
    this.#seen.add(key);
    this.messages.push({ ...message, parts: [...objectsIn(message.parts)] });
  }
}

/**
 * A stream, a subscription, polls and a webhook can all report the same chunks, at different paces. So each feed builds
 * its own copy of an artifact, and the copy that has got furthest is shown.
 */
class Artifacts {
  readonly #feeds = new Map<unknown, Feed>();
  readonly #shown = new Map<string, { artifact: Whole; feed: Feed }>();

  list(): Artifact[] {
    return Array.from(this.#shown.values(), ({ artifact }) => artifact);
  }

  add(record: TrafficRecord, { task, artifactUpdate }: A2aPayload): void {
    const key = record.method === 'PushNotification' ? 'push' : record.exchange;
    const feed = this.#feeds.get(key) ?? { artifacts: new Map(), ended: false };
    this.#feeds.set(key, feed);
    const taken = new Set<string>();
    objectsIn(task?.artifacts).forEach((artifact, position) => {
      // In 0.1 every artifact of a task may have the default index.
      const id = artifact.artifactId ?? String(position);
      const unique = taken.has(id) ? `${id}#${position}` : id;
      taken.add(unique);
      this.#replace(feed, unique, artifact, isTerminal(record.state));
    });
    for (const chunk of objectsIn<Artifact>([artifactUpdate?.artifact as Artifact])) {
      const id = chunk.artifactId ?? '0';
      if (artifactUpdate?.append === true) this.#append(feed, id, chunk);
      else this.#replace(feed, id, chunk, false);
    }
    if (record.type === 'response' && key !== 'push') feed.ended = true;
  }

  #replace(feed: Feed, id: string, sent: Artifact, final: boolean): void {
    const artifact = { ...sent, parts: [...objectsIn(sent.parts)] };
    const shown = this.#shown.get(id);
    feed.artifacts.set(id, artifact);
    if (final || !shown || shown.feed === feed || !lagsBehind(artifact, shown.artifact)) {
      this.#shown.set(id, { artifact, feed });
    }
  }

  #append(feed: Feed, id: string, { parts, ...fields }: Artifact): void {
    const shown = this.#shown.get(id);
    let artifact = feed.artifacts.get(id);
    if (!artifact) {
      // This feed joined late. While an earlier one runs, that one reports the same chunk.
      if (shown && !shown.feed.ended) return;
      artifact = { ...shown?.artifact, parts: [...(shown?.artifact.parts ?? [])] };
      feed.artifacts.set(id, artifact);
    }
    Object.assign(artifact, fields);
    for (const part of objectsIn(parts)) artifact.parts.push(part);
    if (!shown || artifact.parts.length > shown.artifact.parts.length) this.#shown.set(id, { artifact, feed });
  }
}

function lagsBehind(artifact: Whole, other: Whole): boolean {
  const [text, otherText] = [textOfParts(artifact.parts) ?? '', textOfParts(other.parts) ?? ''];
  return otherText.startsWith(text) && (text.length < otherText.length || artifact.parts.length < other.parts.length);
}
