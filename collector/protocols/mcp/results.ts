import { asString, isObject, type JsonObject } from '../../model/json.ts';
import type { CallError } from '../../model/record.ts';
import { shorten } from '../../model/shorten.ts';
import type { State } from '../../model/states.ts';

const SUMMARY_LENGTH = 500;

const TASK_STATES = new Map<unknown, State>([
  ['working', 'working'],
  ['input_required', 'input-required'],
  ['completed', 'completed'],
  ['failed', 'failed'],
  ['cancelled', 'canceled'],
]);

const summary = (text: string): string => shorten(text, SUMMARY_LENGTH);

/** Such as `get_weather {"city":"Oslo"}`. */
export function describeRequest(params: JsonObject): string {
  const subject = asString(params.name) ?? asString(params.uri) ?? '';
  return summary(params.arguments === undefined ? subject : `${subject} ${JSON.stringify(params.arguments)}`);
}

/** The text blocks of a tool's result, a resource's contents or a prompt's messages. */
export function textOfResult(result: JsonObject): string | undefined {
  const blocks = result.content ?? result.contents ?? result.messages;
  const texts = (Array.isArray(blocks) ? (blocks as unknown[]) : [blocks]).flatMap((block) => {
    if (!isObject(block)) return [];
    return asString(isObject(block.content) ? block.content.text : block.text) ?? [];
  });
  return asString(texts.join('\n'));
}

/** A tool reports its own failure inside a result, under HTTP 200. */
export function errorOf({ error, result }: JsonObject, text: string | undefined): CallError | undefined {
  if (isObject(error)) {
    const code = typeof error.code === 'number' ? error.code : undefined;
    return { code, message: summary(asString(error.message) ?? 'The server gave no message.') };
  }
  if (!isObject(result) || result.isError !== true) return undefined;
  return { reason: 'tool_error', message: summary(text ?? 'The tool failed and gave no text.') };
}

/** For a call that runs as an MCP task. */
export function stateOfTask(task: unknown): State | undefined {
  return isObject(task) && typeof task.taskId === 'string' ? TASK_STATES.get(task.status) : undefined;
}
