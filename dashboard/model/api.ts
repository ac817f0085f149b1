import { currentToken, setToken } from './token.ts';

export type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return search === '' ? path : `${path}?${search}`;
}

export function tokenBytes(): number[] {
  return Array.from(new TextEncoder().encode(currentToken() ?? ''));
}

/** Throws the collector's own explanation when it refuses. */
export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const token = currentToken();
  const headers = {
    Authorization: `Bearer ${String.fromCharCode(...tokenBytes())}`,
    'Content-Type': 'application/json',
  };
  const response = await fetch(`/api/${path}`, { ...init, headers }).catch((cause: unknown) => {
    throw new Error('The collector does not answer. Is it still running?', { cause });
  });
  if (response.ok) return response;
  if (response.status === 401 && token === currentToken()) setToken(null);
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Error(error ?? `The collector answered ${response.status}.`);
}

export async function get<Answer>(path: string, signal?: AbortSignal): Promise<Answer> {
  return (await (await request(path, { signal })).json()) as Answer;
}

export async function post<Answer>(path: string, body: unknown = {}): Promise<Answer> {
  return (await (await request(path, { method: 'POST', body: JSON.stringify(body) })).json()) as Answer;
}

/** Saves as opaque bytes, so that the browser never renders captured content. */
export function save(content: BlobPart, filename: string): void {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }));
  link.download = filename;
  link.click();
  URL.revokeObjectURL(link.href);
}

export async function download(path: string, filename: string): Promise<void> {
  save(await (await request(path)).blob(), filename);
}
