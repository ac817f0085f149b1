import { z } from 'zod';

const ZONED_TIME = /^\d{4}-\d\d-\d\d[T ][\d:.]+(?:Z|[+-]\d\d:?\d\d)$/;

const pairs = z.array(z.object({ name: z.string(), value: z.string().default('') }));

/** Of the extensions, `_error` and `_eventSourceMessages` are Chrome's, `_failureText` is Playwright's, the rest ours. */
const body = z.object({
  size: z.number().nullish(),
  compression: z.number().nullish(),
  mimeType: z.string().nullish(),
  text: z.string().nullish(),
  encoding: z.string().nullish(),
  _incomplete: z.boolean().optional(),
  _itemOffsetsMs: z.array(z.number().min(0).max(1e12)).optional(),
});

const message = { httpVersion: z.string().nullish(), headers: pairs.default([]), bodySize: z.number().nullish() };

export const HAR_ENTRY = z.object({
  startedDateTime: z
    .string()
    .refine((text) => ZONED_TIME.test(text) && !Number.isNaN(Date.parse(text)), 'not a time with a zone'),
  time: z.number().max(1e12).nullish(),
  request: z.object({ ...message, method: z.string().regex(/^[\w-]+$/), url: z.string(), postData: body.nullish() }),
  response: z.object({
    ...message,
    status: z.int().max(999),
    content: body.nullish(),
    _trailers: pairs.optional(),
    _error: z.string().nullish(),
    _failureText: z.string().nullish(),
  }),
  timings: z.object({ receive: z.number().nullish() }).nullish(),
  // Chrome's sanitised export, which is its default, leaves out `data`. `time` is in seconds since 1970.
  _eventSourceMessages: z
    .array(z.object({ time: z.number().optional(), eventName: z.string().optional(), data: z.string().optional() }))
    .optional(),
  _client: z.string().optional(),
  _direction: z.enum(['inbound', 'outbound']).optional(),
  _ended: z.enum(['client-closed', 'server-closed', 'upstream-down', 'capture-ended']).optional(),
});

export type HarEntry = z.infer<typeof HAR_ENTRY>;
export type HarBody = z.infer<typeof body>;
export type HarPairs = z.infer<typeof pairs>;
