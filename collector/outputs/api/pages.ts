/** Serves the static export. It holds no captured data, so it needs no token and can ask for one. */
import { createHash } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Handler } from 'hono';
import { getMimeType } from 'hono/utils/mime';

const ROOT = fileURLToPath(new URL('../../../dashboard/out', import.meta.url));

/** Only listed files are served, so no path from a request reaches the file system. */
function listFiles(): Map<string, string> {
  const files = new Map<string, string>();
  for (const entry of readdirSync(ROOT, { recursive: true, withFileTypes: true })) {
    if (!entry.isFile()) continue;
    const file = join(entry.parentPath, entry.name);
    files.set(`/${relative(ROOT, file).replaceAll(sep, '/')}`.replace(/(index)?\.html$/, ''), file);
  }
  return files;
}

/** Next.js writes its start-up data as inline scripts, which are allowed one by one, by hash. */
function policyFor(html: string): string {
  const hashes = Array.from(
    html.matchAll(/<script\b[^>]*>([^]*?)<\/script>/g),
    ([, code]) => code && `'sha256-${createHash('sha256').update(code).digest('base64')}'`,
  ).filter(Boolean);
  return [
    "default-src 'none'",
    `script-src 'self' ${hashes.join(' ')}`,
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

export function servePages(): Handler {
  let files: Map<string, string> | undefined;
  return async (context) => {
    if (!existsSync(ROOT)) return context.text('The dashboard is not built. Run: npm run build:dashboard', 503);
    files ??= listFiles();
    const found = files.get(context.req.path);
    const file = found ?? join(ROOT, '404.html');
    const content = await readFile(file);
    context.header('Content-Type', getMimeType(file));
    if (file.endsWith('.html')) context.header('Content-Security-Policy', policyFor(content.toString()));
    if (found && context.req.path.startsWith('/_next/static/')) {
      context.header('Cache-Control', 'max-age=31536000, immutable');
    }
    return context.body(new Uint8Array(content), found ? 200 : 404);
  };
}
