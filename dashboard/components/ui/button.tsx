import { type ComponentProps, type ReactNode, useState } from 'react';
import { messageOf } from '../../../collector/model/errors.ts';
import { Icon, type IconName } from './icon.tsx';
import { showToast } from './toast.tsx';

const LOOKS = {
  plain: 'border bg-page text-soft enabled:hover:bg-hover enabled:hover:text-ink',
  primary: 'bg-accent text-page enabled:hover:opacity-90',
  quiet: 'text-faint enabled:hover:bg-hover enabled:hover:text-ink',
};

interface ButtonProps extends ComponentProps<'button'> {
  icon?: IconName;
  look?: keyof typeof LOOKS;
  /** The name of a button that shows only its icon. */
  label?: string;
}

export function Button({ icon, look = 'plain', label, children, className = '', ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      aria-label={label}
      title={label}
      className={`inline-flex h-7 shrink-0 items-center justify-center gap-1.5 rounded-md text-xs font-medium whitespace-nowrap disabled:opacity-50 aria-pressed:border-accent/40 aria-pressed:bg-accent-wash aria-pressed:text-accent ${children ? 'px-2.5' : 'w-7'} ${LOOKS[look]} ${className}`}
      {...rest}
    >
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button whose work can take time or fail, and says so. */
export function ActionButton({ action, ...rest }: ButtonProps & { action: () => Promise<unknown> }): ReactNode {
  const [busy, setBusy] = useState(false);
  function run(): void {
    if (busy) return;
    setBusy(true);
    action()
      .catch((error: unknown) => showToast(messageOf(error), 'bad'))
      .finally(() => setBusy(false));
  }
  return <Button {...rest} aria-busy={busy} className={busy ? 'animate-pulse' : ''} onClick={run} />;
}

export function CopyButton({ text, ...rest }: ButtonProps & { text: () => string | Promise<string> }): ReactNode {
  async function copy(): Promise<void> {
    if (!isSecureContext) throw new Error('The browser allows copying only on localhost or over HTTPS.');
    await navigator.clipboard.writeText(await text());
    showToast('Copied');
  }
  return <ActionButton icon="copy" {...rest} action={copy} />;
}
