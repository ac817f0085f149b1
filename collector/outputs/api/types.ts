export const LIVE_PROTOCOL = 'a2a-debugger';
export const TOKEN_PROTOCOL_PREFIX = 'token.';
