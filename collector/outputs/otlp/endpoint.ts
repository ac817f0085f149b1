import { UsageError } from '../../model/errors.ts';

const TRACES_PATH = '/v1/traces';

export function otelVariable(name: string, env = process.env): string | undefined {
  return env[`OTEL_${name}`]?.trim() || undefined;
}

/**
 * Where spans go, from `--otlp` or else the standard variables; undefined when nowhere. This module loads no SDK.
 * A variable that cannot be followed only gives a warning: an operator may have set it for every container of the pod.
 */
export function otlpEndpoint(
  option: string | undefined,
  warn: (message: string) => void,
  env = process.env,
): string | undefined {
  const read = (name: string): string | undefined => otelVariable(name, env);
  if (option !== undefined) {
    const url = parse(option.trim(), true);
    // The value is not repeated, as it can hold a password.
    if (!url) throw new UsageError('--otlp needs the URL of an OTLP/HTTP endpoint, such as http://localhost:4318.');
    return url;
  }
  const exporters = read('TRACES_EXPORTER') ?? 'otlp';
  if (read('SDK_DISABLED')?.toLowerCase() === 'true' || !exporters.includes('otlp')) return undefined;
  const specific = read('EXPORTER_OTLP_TRACES_ENDPOINT');
  const given = specific ?? read('EXPORTER_OTLP_ENDPOINT');
  if (given === undefined) return undefined;
  const grpc = (read('EXPORTER_OTLP_TRACES_PROTOCOL') ?? read('EXPORTER_OTLP_PROTOCOL')) === 'grpc';
  const url = grpc ? undefined : parse(given, specific === undefined);
  if (!url) {
    const cause = grpc ? 'ask for OTLP over gRPC' : 'give no http or https URL';
    warn(
      `No spans are exported: the OTEL_* variables ${cause}. Give --otlp the collector's OTLP/HTTP port, usually 4318.`,
    );
  }
  return url;
}

function parse(text: string, isBase: boolean): string | undefined {
  if (!URL.canParse(text) || !/^https?:\/\//i.test(text)) return undefined;
  const url = new URL(text);
  const path = url.pathname.replace(/\/$/, '');
  if (isBase) url.pathname = path.endsWith(TRACES_PATH) ? path : path + TRACES_PATH;
  return url.href;
}
