/** The standard `OTEL_*` variables that the trace SDK leaves to its caller. */
import {
  AlwaysOffSampler,
  AlwaysOnSampler,
  type BatchSpanProcessorOptions,
  ParentBasedSampler,
  type Sampler,
  type SpanLimits,
  TraceIdRatioBasedSampler,
} from '@opentelemetry/sdk-trace';
import { otelVariable } from './endpoint.ts';

/** The SDK's 2,048 is less than one batch of a busy tap. */
const DEFAULT_QUEUE_SPANS = 8192;
const LONGEST_TIMER_MS = 2 ** 31 - 1;
const PARENT_BASED = 'parentbased_';

export type Batching = Omit<BatchSpanProcessorOptions, 'exporter'> & { maxQueueSize: number };

export interface TraceSettings {
  sampler: Sampler | undefined;
  spanLimits: SpanLimits;
  batching: Batching;
}

/** A bad value is reported and ignored, since the variables are often the agent's too, and must not stop the tap. */
export function traceSettings(warn: (message: string) => void): TraceSettings {
  const ignore = (name: string, wanted: string): void => warn(`OTEL_${name} is ignored. Set it to ${wanted}.`);
  const number = (name: string, least = 0, most = LONGEST_TIMER_MS): number | undefined => {
    const text = otelVariable(name);
    if (text === undefined) return undefined;
    if (Number(text) >= least && Number(text) <= most) return Number(text);
    ignore(name, `a number from ${least} to ${most}`);
    return undefined;
  };
  const limit = (name: string): number | undefined => number(`SPAN_${name}_LIMIT`) ?? number(`${name}_LIMIT`);
  const samplers = new Map<string, () => Sampler>([
    ['always_on', () => new AlwaysOnSampler()],
    ['always_off', () => new AlwaysOffSampler()],
    ['traceidratio', () => new TraceIdRatioBasedSampler(number('TRACES_SAMPLER_ARG', 0, 1) ?? 1)],
  ]);
  const name = otelVariable('TRACES_SAMPLER')?.toLowerCase();
  const root = samplers.get(name?.replace(PARENT_BASED, '') ?? '')?.();
  if (name && !root)
    ignore('TRACES_SAMPLER', `one of ${[...samplers.keys()].join(', ')}, alone or after ${PARENT_BASED}`);
  return {
    sampler: root && name?.startsWith(PARENT_BASED) ? new ParentBasedSampler({ root }) : root,
    spanLimits: {
      attributeValueLengthLimit: limit('ATTRIBUTE_VALUE_LENGTH'),
      attributeCountLimit: limit('ATTRIBUTE_COUNT'),
      eventCountLimit: number('SPAN_EVENT_COUNT_LIMIT'),
      linkCountLimit: number('SPAN_LINK_COUNT_LIMIT'),
    },
    batching: {
      maxQueueSize: number('BSP_MAX_QUEUE_SIZE', 1) ?? DEFAULT_QUEUE_SPANS,
      maxExportBatchSize: number('BSP_MAX_EXPORT_BATCH_SIZE', 1),
      scheduledDelayMillis: number('BSP_SCHEDULE_DELAY'),
      exportTimeoutMillis: number('BSP_EXPORT_TIMEOUT'),
    },
  };
}
