import type { Call, Dialogue } from './codec.ts';

function keepNothing(): void {
  // Traffic that is not agent traffic is recorded without its bodies.
}

export function otherDialogue({ grpc, path, request }: Call): Dialogue {
  return {
    protocol: 'other',
    transport: grpc ? 'grpc' : 'http',
    method: grpc ? path.slice(1) : request.method,
    shape: 'duplex',
    request: keepNothing,
    item: keepNothing,
    response: keepNothing,
  };
}
