import { Memo } from '../model/memo.ts';
import type { Header } from '../model/record.ts';

/** A request or response head. `method` and `target` are empty on a response; `status` is 0 on a request. */
export interface Head {
  version: string;
  method: string;
  target: string;
  status: number;
  headers: Header[];
}

export function parseHead(text: string): Head {
  const lineEnd = endOfLine(text, 0);
  const { version, method, target, status } = startLines.get(text.slice(0, lineEnd));
  return { version, method, target, status, headers: parseHeaders(text, lineEnd + 1) };
}

// Nearly every line has been seen before, and its shared strings are quick to compare and to look up later.
const startLines = new Memo((line): Omit<Head, 'headers'> => {
  const [first = '', second = '', third = ''] = line.trimEnd().split(' ', 3);
  return first.startsWith('HTTP/')
    ? { version: first.slice(5), method: '', target: '', status: Number(second) }
    : { version: third.slice(5), method: first, target: second, status: 0 };
});
const headerLines = new Memo((line): Header | null => {
  const colon = line.indexOf(':');
  return colon > 0 ? [line.slice(0, colon), line.slice(colon + 1).trim()] : null;
});

/** The pairs are shared between heads, and must not be changed. */
export function parseHeaders(text: string, from = 0): Header[] {
  const headers: Header[] = [];
  for (let start = from; start < text.length;) {
    const end = endOfLine(text, start);
    const line = text.slice(start, end);
    const folded = line[0] === ' ' || line[0] === '\t' ? headers.pop() : undefined;
    const header: Header | null = folded ? [folded[0], `${folded[1]} ${line.trim()}`] : headerLines.get(line);
    if (header) headers.push(header);
    start = end + 1;
  }
  return headers;
}

function endOfLine(text: string, from: number): number {
  const end = text.indexOf('\n', from);
  return end === -1 ? text.length : end;
}

/** The first value of a header. `name` is in lower case. */
export function headerValue(headers: readonly Header[], name: string): string | undefined {
  for (const header of headers) {
    const candidate = header[0];
    if (candidate.length === name.length && (candidate === name || candidate.toLowerCase() === name)) return header[1];
  }
  return undefined;
}

export function formatHeaders(headers: readonly Header[]): string {
  let text = '';
  for (const [name, value] of headers) text += `${oneLine(name)}: ${oneLine(value)}\r\n`;
  return text;
}

export function formatRequestHead(method: string, target: string, version: string, headers: readonly Header[]): string {
  return `${oneLine(method)} ${oneLine(target).replaceAll(' ', '%20')} HTTP/${version}\r\n${formatHeaders(headers)}`;
}

export function formatResponseHead(status: number, version: string, headers: readonly Header[]): string {
  return `HTTP/${version} ${status}\r\n${formatHeaders(headers)}`;
}

/** HTTP/2 and HAR can carry a line break in a value, which must not become a header of its own. */
function oneLine(text: string): string {
  return text.includes('\n') ? text.replaceAll('\n', ' ') : text;
}

/** The target without its query. */
export function pathOf(target: string): string {
  const query = target.indexOf('?');
  return query === -1 ? target : target.slice(0, query);
}
