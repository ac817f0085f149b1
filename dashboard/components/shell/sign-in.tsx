import { type ReactNode, useState } from 'react';
import { setToken, tokenIn } from '../../model/token.ts';
import { Button } from '../ui/button.tsx';
import { Command, Notice } from '../ui/notice.tsx';
import { Brand } from './top-bar.tsx';

export function SignIn(): ReactNode {
  const [text, setText] = useState('');
  return (
    <main className="flex h-dvh flex-col p-4" data-test="sign-in">
      <Brand />
      <Notice title="This dashboard needs its token">
        <p>It shows decrypted traffic and can replay it. Run this where the collector runs, and open what it prints:</p>
        <Command>{'a2a-debugger url\n\n# in Kubernetes\nkubectl exec POD -c a2a-debugger -- a2a-debugger url'}</Command>
        <form
          className="flex gap-2"
          onSubmit={(event) => {
            event.preventDefault();
            setToken(tokenIn(text.trim()) ?? text.trim());
          }}
        >
          <input
            type="password"
            required
            autoComplete="off"
            aria-label="The URL or the token"
            placeholder="Or paste that URL, or the token, here"
            className="field flex-1"
            value={text}
            onChange={(event) => setText(event.target.value)}
          />
          <Button type="submit" look="primary">
            Open
          </Button>
        </form>
      </Notice>
    </main>
  );
}
