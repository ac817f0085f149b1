const IP_ETHER_TYPES = new Set([0x0800, 0x86dd]);
const VLAN_ETHER_TYPES = new Set([0x8100, 0x88a8, 0x9100]);
const LINUX_OUTGOING = 4;
const LINUX_LOOPBACK_DEVICE = 772;

/** Whether a frame came to the capturing host from another, or left it. */
export type Heading = 'in' | 'out';

export interface LinkLayer {
  /** Where the IP header starts, if the frame holds one. */
  ipOffset(frame: Buffer): number | undefined;
  heading?(frame: Buffer): Heading | undefined;
}

function afterEtherType(frame: Buffer, typeOffset: number, headerBytes: number): number | undefined {
  for (let [at, end] = [typeOffset, headerBytes]; end <= frame.length; [at, end] = [end + 2, end + 4]) {
    const etherType = frame.readUInt16BE(at);
    if (IP_ETHER_TYPES.has(etherType)) return end;
    if (!VLAN_ETHER_TYPES.has(etherType)) break;
  }
  return undefined;
}

function linuxHeading(device: number, packetType: number): Heading | undefined {
  if (device === LINUX_LOOPBACK_DEVICE) return undefined;
  return packetType === LINUX_OUTGOING ? 'out' : 'in';
}

/** Its address family differs from system to system, so the IP header's own version is read instead. */
const BSD_LOOPBACK: LinkLayer = { ipOffset: () => 4 };
const RAW_IP: LinkLayer = { ipOffset: () => 0 };
const ETHERNET: LinkLayer = { ipOffset: (frame) => afterEtherType(frame, 12, 14) };
const LINUX_COOKED: LinkLayer = {
  ipOffset: (frame) => afterEtherType(frame, 14, 16),
  heading: (frame) => linuxHeading(frame.readUInt16BE(2), frame.readUInt16BE(0)),
};
const LINUX_COOKED_2: LinkLayer = {
  ipOffset: (frame) => afterEtherType(frame, 0, 20),
  heading: (frame) => linuxHeading(frame.readUInt16BE(8), frame.readUInt8(10)),
};

/** By the LINKTYPE numbers of pcap and pcapng. */
export const LINK_LAYERS: Record<number, LinkLayer> = {
  0: BSD_LOOPBACK,
  1: ETHERNET,
  12: RAW_IP,
  101: RAW_IP,
  108: BSD_LOOPBACK,
  113: LINUX_COOKED,
  228: RAW_IP,
  229: RAW_IP,
  276: LINUX_COOKED_2,
};
