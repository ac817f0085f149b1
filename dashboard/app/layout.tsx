import type { Metadata } from 'next';
import { type ReactNode, Suspense } from 'react';
import { Shell } from '../components/shell/shell.tsx';
import './globals.css';

export const metadata: Metadata = { title: { default: 'Intents · a2a-debugger', template: '%s · a2a-debugger' } };

export default function RootLayout({ children }: { children: ReactNode }): ReactNode {
  return (
    <html lang="en">
      <body>
        <Suspense>
          <Shell>{children}</Shell>
        </Suspense>
      </body>
    </html>
  );
}
