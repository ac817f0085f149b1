import { EventEmitter, once } from 'node:events';
import { type SdkAgent, startSdkAgent } from '../../collector/demo/sdk-agent.ts';

export interface Writer extends SdkAgent {
  /** Lets the tasks that wait go on. */
  release: () => void;
  signWith: (name: string) => void;
}

/** An official-SDK agent. It fails a text that starts with "fail", and waits halfway through one with "slow". */
export async function startWriter(): Promise<Writer> {
  const gate = new EventEmitter();
  let signature = 'Yours';
  const agent = await startSdkAgent({
    name: 'Writer',
    description: 'Drafts letters.',
    async *behaviour({ text, signal }) {
      const released = text.startsWith('slow') ? once(gate, 'open', { signal }).catch(() => undefined) : undefined;
      yield { state: 'working' };
      if (text.startsWith('fail')) {
        yield { state: 'failed', text: 'The ink ran out.' };
        return;
      }
      yield { chunk: `About ${text}. ` };
      await released;
      yield { chunk: signature, last: true };
      yield { state: 'completed' };
    },
  });
  return { ...agent, release: () => gate.emit('open'), signWith: (name) => (signature = name) };
}
