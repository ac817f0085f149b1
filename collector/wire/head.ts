import { detach, MAX_KEY_LENGTH, Memo } from '../model/memo.ts';
import type { Header } from '../model/record.ts';

/** A request or response head. `method` and `target` are empty on a response; `status` is 0 on a request. */
export interface Head {
  version: string;
  method: string;
  target: string;
  status: number;
  headers: Header[];
}

/** One line of a head, read once. Nearly every line has been seen before, and so has the one that follows it. */
interface Line {
  /** With its line end. */
  text: string;
  header: Header | undefined;
  /** It continues the header before it. */
  folded: boolean;
  /** Set when it has been the first line of a head. */
  start: Omit<Head, 'headers'> | undefined;
  /** What followed it last time. Checking that guess costs a fifth of a look-up. */
  next: Line | undefined;
}

const lines = new Memo((text): Line => {
  const colon = text.indexOf(':');
  const header: Header | undefined =
    colon > 0 ? [detach(text.slice(0, colon)), detach(text.slice(colon + 1).trim())] : undefined;
  return { text, header, folded: /^[ \t]/.test(text), start: undefined, next: undefined };
});

/** The header pairs are shared between heads, and must not be changed. */
export function parseHead(text: string): Head {
  const first = lineAt(text, 0);
  const { version, method, target, status } = (first.start ??= parseStart(first.text));
  return { version, method, target, status, headers: headersAfter(first, text) };
}

export function parseHeaders(text: string): Header[] {
  return headersAfter(lines.get(''), text);
}

function parseStart(line: string): Omit<Head, 'headers'> {
  const [first = '', second = '', third = ''] = line.trimEnd().split(' ', 3);
  return first.startsWith('HTTP/')
    ? { version: first.slice(5), method: '', target: '', status: Number(second) }
    : { version: third.slice(5), method: first, target: second, status: 0 };
}

function headersAfter(first: Line, text: string): Header[] {
  const headers: Header[] = [];
  for (let line = first, start = first.text.length; start < text.length; start += line.text.length) {
    line = lineAfter(line, text, start);
    const folded = line.folded ? headers.pop() : undefined;
    const header: Header | undefined = folded ? [folded[0], `${folded[1]} ${line.text.trim()}`] : line.header;
    if (header) headers.push(header);
  }
  return headers;
}

function lineAfter(previous: Line, text: string, start: number): Line {
  if (previous.next && standsAt(text, start, previous.next.text)) return previous.next;
  const line = lineAt(text, start);
  // A longer line is a slice, which would keep its whole head alive. One with no end could match the start of another.
  if (line.text.length <= MAX_KEY_LENGTH && line.text.endsWith('\n')) previous.next = line;
  return line;
}

/** V8 compares a slice twice as quickly as `startsWith` does. */
function standsAt(text: string, start: number, line: string): boolean {
  return text.slice(start, start + line.length) === line;
}

function lineAt(text: string, start: number): Line {
  return lines.get(text.slice(start, text.indexOf('\n', start) + 1 || text.length));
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
