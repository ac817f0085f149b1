import { randomUUID } from 'node:crypto';
import { Message, type Part, Task, TaskArtifactUpdateEvent, TaskStatusUpdateEvent } from '@a2a-js/sdk';
import { AgentEvent, type AgentExecutionEvent, type AgentExecutor, type TaskStore } from '@a2a-js/sdk/server';
import { LRUCache } from 'lru-cache';
import type { State } from '../model/states.ts';
import type { RunningTasks } from './behaviour.ts';

const REMEMBERED_TASKS = 1000;

export function textOfParts(parts: readonly Part[] = []): string {
  return parts.map(({ content }) => (content?.$case === 'text' ? content.value : '')).join('');
}

/** Publishes a behaviour's steps as the official SDK's events. */
export function createExecutor(running: RunningTasks, tasks: RecentTasks): AgentExecutor {
  return {
    async execute({ taskId, contextId, task, userMessage }, bus) {
      const turn = { text: textOfParts(userMessage.parts), resumed: task !== undefined };
      let announced = false;
      let append = false;
      for await (const step of running.steps(taskId, turn)) {
        if ('reply' in step) {
          bus.publish(AgentEvent.message(Message.fromJSON(agentMessage(step.reply, { contextId }))));
          return;
        }
        if (!announced) {
          // A resumed task's stored state would end the stream before it began.
          const opening = Task.fromJSON({ id: taskId, contextId, status: status(task ? 'working' : 'submitted') });
          bus.publish(AgentEvent.task({ ...opening, history: task?.history ?? [userMessage] }));
          announced = true;
        }
        if ('state' in step) {
          bus.publish(statusUpdate(taskId, contextId, step.state, step.text));
        } else {
          const artifact = { artifactId: 'answer', parts: [{ text: step.chunk }] };
          const update = { taskId, contextId, artifact, append, lastChunk: step.last };
          bus.publish(AgentEvent.artifactUpdate(TaskArtifactUpdateEvent.fromJSON(update)));
          append = true;
        }
      }
    },
    async cancelTask(taskId, bus) {
      if (running.cancel(taskId)) return;
      bus.publish(statusUpdate(taskId, (await tasks.load(taskId))?.contextId ?? '', 'canceled'));
    },
  };
}

function statusUpdate(taskId: string, contextId: string, state: State, text?: string): AgentExecutionEvent {
  const message = text === undefined ? undefined : agentMessage(text, { taskId, contextId });
  return AgentEvent.statusUpdate(
    TaskStatusUpdateEvent.fromJSON({ taskId, contextId, status: { ...status(state), message } }),
  );
}

function status(state: State): object {
  return { state: `TASK_STATE_${state.toUpperCase().replace('-', '_')}`, timestamp: new Date().toISOString() };
}

function agentMessage(text: string, ids: { taskId?: string; contextId: string }): object {
  return { messageId: randomUUID(), role: 'ROLE_AGENT', parts: [{ text }], ...ids };
}

/** The SDK's own store never forgets, and a demo can run for days. */
export class RecentTasks implements TaskStore {
  readonly #tasks = new LRUCache<string, Task>({ max: REMEMBERED_TASKS });

  save(task: Task): Promise<void> {
    this.#tasks.set(task.id, structuredClone(task));
    return Promise.resolve();
  }

  load(taskId: string): Promise<Task | undefined> {
    return Promise.resolve(structuredClone(this.#tasks.get(taskId)));
  }

  list({ pageSize }: { pageSize?: number }): ReturnType<TaskStore['list']> {
    const tasks = structuredClone([...this.#tasks.values()].slice(0, pageSize));
    return Promise.resolve({ tasks, nextPageToken: '', pageSize: tasks.length, totalSize: this.#tasks.size });
  }
}
