import type { Call, Codec, Dialogue } from '../codec.ts';
import type { Content } from '../content.ts';
import { Agents } from './agents.ts';
import { A2aDialogue, type Surroundings } from './dialogue.ts';
import { grpcMethod } from './grpc.ts';
import { recognise } from './recognise.ts';

export interface A2aCodecOptions {
  /** Called with each Agent Card in the spelling it was sent in, before its record is stored. */
  onCard: (card: unknown) => void;
}

/** Every version and binding of A2A, its Agent Cards and push notifications, and the informal dialect. */
export class A2aCodec implements Codec {
  readonly #surroundings: Surroundings;

  constructor({ onCard }: A2aCodecOptions) {
    this.#surroundings = { agents: new Agents(), onCard, unnamedSends: 0 };
  }

  open(call: Call, content: Content): Dialogue | undefined {
    if (!call.grpc) {
      const recognised = recognise(call, content, this.#surroundings.agents);
      return recognised && new A2aDialogue(call, recognised, this.#surroundings);
    }
    const method = grpcMethod(call.path);
    if (!method) return undefined;
    const { operation, version } = method;
    return new A2aDialogue(call, { operation, version, transport: 'grpc' }, this.#surroundings, method);
  }
}
