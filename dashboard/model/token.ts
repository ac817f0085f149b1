/** The token is kept in local storage and not in a cookie, which every other port of localhost would be sent. */
const KEY = 'a2a-debugger.token';
const listeners = new Set<() => void>();

export function currentToken(): string | null {
  return localStorage.getItem(KEY);
}

export function setToken(token: string | null): void {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  for (const listener of listeners) listener();
}

export function watchToken(listener: () => void): () => void {
  listeners.add(listener);
  addEventListener('storage', listener);
  return () => {
    listeners.delete(listener);
    removeEventListener('storage', listener);
  };
}

/** The token in a URL that `a2a-debugger url` printed. */
export function tokenIn(url: string): string | null {
  return new URLSearchParams(url.split('#')[1]).get('token');
}
