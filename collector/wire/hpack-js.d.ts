declare module 'hpack.js' {
  interface Decoder {
    push(bytes: Buffer): void;
    isEmpty(): boolean;
    decodeBit(): number;
    decodeInt(): number;
    decodeStr(): Buffer | number[];
  }

  interface Table {
    protocolMaxSize: number;
    lookup(index: number): { name: string; value: string };
    add(name: string, value: string, nameSize: number, valueSize: number): void;
    updateSize(size: number): void;
  }

  interface Encoder {
    encodeBit(bit: number): void;
    encodeInt(value: number): void;
    render(): Buffer[];
  }

  const hpack: {
    decoder: { create(): Decoder };
    encoder: { create(): Encoder };
    compressor: { create(options: { table: { maxSize: number } }): import('node:stream').Duplex };
    table: { create(options: { maxSize: number }): Table };
  };
  export default hpack;
}
