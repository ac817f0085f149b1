import { Hono, type Context } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { UserError } from '../../model/errors.ts';
import { formatSize } from '../../model/units.ts';
import type { CaptureSettings } from '../../pipeline/settings.ts';
import { parseTarget } from '../../replay/addressing.ts';
import { Replayer } from '../../replay/replayer.ts';
import { StoreReader } from '../store/reader.ts';
import { READ_ONLY, ReplayDesk } from './replay-desk.ts';
import type { ReplayAction, ReplayRequest } from './replay-types.ts';

const REQUEST = z.strictObject({
  intentKey: z.int(),
  to: z.string().optional(),
  as: z.string().optional(),
  sameId: z.boolean().optional(),
  exact: z.boolean().optional(),
  payload: z.string().optional(),
  set: z.array(z.string()).optional(),
  headers: z.array(z.string()).optional(),
  ignore: z.array(z.string()).optional(),
}) satisfies z.ZodType<ReplayRequest>;

export interface ReplayRoutesOptions {
  settings: CaptureSettings;
  readOnly: boolean;
  allowReplayTo: string[];
  onLines: (lines: string[]) => void;
}

/** `/api/replays`, as `replay-types.ts` describes it. */
export function createReplayRoutes(options: ReplayRoutesOptions): { routes: Hono; close(): Promise<void> } {
  const { settings, readOnly } = options;
  let opened: ReplayDesk | undefined;
  const desk = (): ReplayDesk => (opened ??= openDesk(options));

  const routes = new Hono();
  const maxSize = settings.limits.bodyBytes;
  const tooLarge = `The request passes ${formatSize(maxSize)} (--max-body).`;
  routes.use(bodyLimit({ maxSize, onError: (context) => context.json({ error: tooLarge }, 413) }));
  routes.post('/plan', async (context) => context.json(desk().preview(await requestOf(context))));
  routes.post('/', async (context) => {
    if (readOnly) throw new HTTPException(403, { message: READ_ONLY });
    return context.json(desk().start(await requestOf(context)));
  });
  routes.get('/curl/:intentKey{[0-9]+}', (context) => {
    return context.json({ command: desk().curl(Number(context.req.param('intentKey'))) });
  });
  routes.get('/:id', (context) => context.json(desk().status(context.req.param('id'))));
  routes.post('/:id/:action', (context) => {
    return context.json(desk().act(context.req.param('id'), context.req.param('action') as ReplayAction));
  });
  routes.onError((error, context) => {
    const status = error instanceof HTTPException ? error.status : error instanceof UserError ? 400 : 500;
    return context.json({ error: error.message }, status);
  });

  return { routes, close: async () => opened?.close() };
}

function openDesk({ settings, readOnly, allowReplayTo, onLines }: ReplayRoutesOptions): ReplayDesk {
  // Only the operator's command line decides this. A capture or an import may name any address.
  const named = [...settings.routes.map(({ upstream }) => upstream), ...allowReplayTo];
  const targets = [...new Set(named.map((target) => parseTarget(target).origin))];
  const reader = new StoreReader(settings.db);
  try {
    const replayer = new Replayer({ settings, reader, onStored: ({ lines }) => onLines(lines.texts()) });
    return new ReplayDesk(reader, replayer, readOnly ? undefined : targets);
  } catch (error) {
    reader.close();
    throw error;
  }
}

async function requestOf(context: Context): Promise<ReplayRequest> {
  const parsed = REQUEST.safeParse(await context.req.json().catch(() => undefined));
  if (parsed.success) return parsed.data;
  throw new UserError(`This is not a replay request: ${z.prettifyError(parsed.error)}`);
}
