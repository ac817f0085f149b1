/** The inverse of the splitters, for a stream that is written again from its items. */

export function frameGrpcMessage(message: Uint8Array): Buffer {
  const prefix = Buffer.alloc(5);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}

export function formatEventData(data: string): string {
  return `data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}
