import type { JsonObject } from '../../model/json.ts';
import type { Transport } from '../../model/record.ts';
import type { State } from '../../model/states.ts';
import type { Agent } from './agents.ts';
import type { Operation, Version } from './operations.ts';

/** What recognising a request tells. */
export interface Recognised {
  operation: Operation;
  version: Version;
  transport: Transport;
  /** The JSON-RPC method as sent. */
  rpcMethod?: string;
  /** Ids that the URL holds, under their 1.0 names. */
  pathParams?: JsonObject;
}

/** The `facts` of an A2A message: one object for the whole exchange, up to date with the message at hand. */
export interface A2aFacts extends Recognised {
  /** The `A2A-Version` of the request, from its header or its query. */
  statedVersion: string | undefined;
  /** The called agent, if its card had been seen when the call began. */
  agent: Agent | undefined;
  /** The JSON-RPC id of the request. */
  rpcId: unknown;
  /** What the request named. */
  taskId: string | undefined;
  contextId: string | undefined;
  /** The request in 1.0 spelling, without the message and metadata, which can be large. For a send, its configuration. */
  options: JsonObject | undefined;
  /** Whether a send asked to wait for the task's end. Before 1.0 there is no default. */
  blocking: boolean;
  /** The object inside the message at hand as sent: its `params`, its `result` or its whole body. */
  body: unknown;
  /** The error object of the message at hand as sent. */
  sentError: JsonObject | undefined;
  /** The answers and events of this exchange so far, the one at hand included. */
  answers: number;
  /** The last state that they gave. */
  state: State | undefined;
  /** The state before the message at hand. */
  earlierState: State | undefined;
  /** Whether one of them was an error or a direct reply, or had `final: true`. */
  concluded: boolean;
  /** A signed card before masking, which would break its signature. */
  signedCard?: JsonObject;
}
