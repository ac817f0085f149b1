/** A2A objects in 1.0 ProtoJSON spelling, which every dialect is translated to. Traffic may omit any field. */

export interface Part {
  text?: string;
  raw?: string;
  url?: string;
  data?: unknown;
  filename?: string;
  mediaType?: string;
  metadata?: Record<string, unknown>;
}

export interface A2aMessage {
  messageId?: string;
  contextId?: string;
  taskId?: string;
  role?: string;
  parts?: Part[];
  referenceTaskIds?: string[];
  extensions?: string[];
  metadata?: Record<string, unknown>;
}

export interface Artifact {
  artifactId?: string;
  name?: string;
  description?: string;
  parts?: Part[];
  metadata?: Record<string, unknown>;
}

export interface TaskStatus {
  state?: string;
  message?: A2aMessage;
  timestamp?: string;
}

export interface Task {
  id?: string;
  contextId?: string;
  status?: TaskStatus;
  artifacts?: Artifact[];
  history?: A2aMessage[];
  metadata?: Record<string, unknown>;
}

/**
 * The `payload` of an A2A record that carries work. A send has `message` and `configuration`; an answer, a stream
 * event or a push notification has one of the first four. A bare Task, as from GetTask, is wrapped as `task` too.
 */
export interface A2aPayload {
  message?: A2aMessage;
  task?: Task;
  statusUpdate?: { taskId?: string; contextId?: string; status?: TaskStatus };
  artifactUpdate?: { taskId?: string; contextId?: string; artifact?: Artifact; append?: boolean; lastChunk?: boolean };
  configuration?: Record<string, unknown>;
  metadata?: Record<string, unknown>;
}
