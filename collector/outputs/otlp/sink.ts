import { setTimeout as sleep } from 'node:timers/promises';
import { unescape } from 'node:querystring';
import { OTLPTraceExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import {
  defaultResource,
  detectResources,
  resourceAttributesEnvDetector,
  resourceFromAttributes,
  serviceNameEnvDetector,
} from '@opentelemetry/resources';
import { BatchSpanProcessor, type ReadableSpan, type SpanExporter, TracerProvider } from '@opentelemetry/sdk-trace';
import type { Entry } from '../../model/batch.ts';
import { codeOf, messageOf } from '../../model/errors.ts';
import type { Severity } from '../../model/record.ts';
import { IntentIds, SpanMaker } from './spans.ts';
import { type Batching, traceSettings } from './variables.ts';

const REPORT_EVERY_MS = 60_000;
/** Kubernetes kills a pod that is slow to stop. */
const CLOSE_WITHIN_MS = 2000;

export interface OtlpOptions {
  /** From `otlpEndpoint`. */
  url: string;
  /** Put each call's request and last answer on its span. */
  payloads: boolean;
  /** The pod or host name. */
  source?: string;
  report: (level: Severity, message: string) => void;
}

export interface OtlpSink {
  write(entries: Entry[]): void;
  close(): Promise<void>;
}

export function createOtlpSink({ url, payloads, source, report }: OtlpOptions): OtlpSink {
  const ids = new IntentIds();
  const { sampler, spanLimits, batching } = traceSettings((message) => report('warning', message));
  const processor = new CountingProcessor(new URL(url), batching, report);
  const provider = new TracerProvider({
    sampler,
    spanLimits,
    idGenerator: ids,
    spanProcessors: [processor],
    resource: defaultResource()
      .merge(resourceFromAttributes({ 'service.name': 'a2a-debugger', 'service.instance.id': source }))
      .merge(detectResources({ detectors: [resourceAttributesEnvDetector, serviceNameEnvDetector] })),
  });
  const spans = new SpanMaker(provider.getTracer('a2a-debugger'), ids, payloads);
  return {
    write(entries) {
      for (const entry of entries) spans.add(entry);
    },
    async close() {
      spans.close();
      // A failure has been counted by the processor.
      await Promise.race([
        provider.shutdown().catch(() => undefined),
        sleep(CLOSE_WITHIN_MS, undefined, { ref: false }),
      ]);
      processor.reportUnsent();
    },
  };
}

/** The SDK drops spans in silence. This says how many, and why. */
class CountingProcessor extends BatchSpanProcessor {
  readonly #losses: Losses;
  readonly #capacity: number;

  constructor(url: URL, batching: Batching, report: OtlpOptions['report']) {
    const losses = new Losses(url.origin, report);
    super({ ...batching, exporter: countingExporter(url, losses) });
    this.#losses = losses;
    this.#capacity = batching.maxQueueSize;
  }

  override onEnd(span: ReadableSpan): void {
    if (this.#losses.unsent >= this.#capacity) {
      this.#losses.lose(1, 'the export queue is full');
      return;
    }
    this.#losses.unsent += 1;
    super.onEnd(span);
  }

  reportUnsent(): void {
    this.#losses.lose(this.#losses.unsent, 'it had not answered by shutdown', true);
  }
}

function countingExporter(url: URL, losses: Losses): SpanExporter {
  const userinfo = url.username + url.password === '' ? undefined : unescape(`${url.username}:${url.password}`);
  const exporter = new OTLPTraceExporter({
    url: url.origin + url.pathname + url.search,
    headers: userinfo === undefined ? {} : { Authorization: `Basic ${Buffer.from(userinfo).toString('base64')}` },
  });
  return {
    export(spans, done) {
      exporter.export(spans, (result) => {
        losses.unsent -= spans.length;
        // An error from several addresses, as for `localhost`, has a code and no message.
        if (result.error) losses.lose(spans.length, messageOf(result.error) || (codeOf(result.error) ?? 'no answer'));
        done(result);
      });
    },
    shutdown: () => exporter.shutdown(),
  };
}

class Losses {
  /** Queued or on their way. */
  unsent = 0;
  readonly #origin: string;
  readonly #report: OtlpOptions['report'];
  #lost = 0;
  #reported = 0;
  #reportedAt = -Infinity;

  constructor(origin: string, report: OtlpOptions['report']) {
    this.#origin = origin;
    this.#report = report;
  }

  lose(count: number, cause: string, final = false): void {
    this.#lost += count;
    if (this.#lost === this.#reported || (!final && Date.now() - this.#reportedAt < REPORT_EVERY_MS)) return;
    this.#reported = this.#lost;
    this.#reportedAt = Date.now();
    const advice = 'Check that it takes OTLP over HTTP, usually on port 4318, or sample with OTEL_TRACES_SAMPLER.';
    const why = count > 0 ? ` (${cause})` : '';
    this.#report('warning', `Spans that did not reach ${this.#origin} so far: ${this.#lost}${why}. ${advice}`);
  }
}
