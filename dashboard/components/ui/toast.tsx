import { type ReactNode, useEffect, useState } from 'react';

interface Toast {
  text: string;
  tone: 'plain' | 'bad';
}

const SHOWN_MS = { plain: 1500, bad: 10_000 };

export function showToast(text: string, tone: Toast['tone'] = 'plain'): void {
  dispatchEvent(new CustomEvent<Toast>('toast', { detail: { text, tone } }));
}

export function Toasts(): ReactNode {
  const [toast, setToast] = useState<Toast>();
  useEffect(() => {
    const show = (event: Event): void => setToast((event as CustomEvent<Toast>).detail);
    addEventListener('toast', show);
    const timer = toast && setTimeout(() => setToast(undefined), SHOWN_MS[toast.tone]);
    return () => {
      removeEventListener('toast', show);
      clearTimeout(timer);
    };
  }, [toast]);
  return (
    <div role="status" className="pointer-events-none fixed inset-x-0 bottom-6 z-50 flex justify-center">
      {toast && (
        <p
          className={`max-w-xl rounded-lg px-3.5 py-2 text-page shadow-lg ${toast.tone === 'bad' ? 'bg-bad' : 'bg-ink'}`}
        >
          {toast.text}
        </p>
      )}
    </div>
  );
}
