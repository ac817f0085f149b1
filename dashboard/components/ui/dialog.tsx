import { type ReactNode, useLayoutEffect, useRef } from 'react';
import { Button } from './button.tsx';

interface DialogProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ReactNode;
}

export function Dialog({ title, wide, onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onClose={onClose}
      className={`mx-auto mt-[8vh] max-h-[84vh] w-full flex-col rounded-xl border border-rule bg-page text-ink shadow-2xl backdrop:bg-[#0008] open:flex ${wide ? 'max-w-3xl' : 'max-w-lg'}`}
    >
      <div className="flex items-center justify-between border-b py-2.5 pr-3 pl-5">
        <h2 className="text-[15px] font-semibold">{title}</h2>
        <Button look="quiet" icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </div>
      <div className="overflow-auto p-5">{children}</div>
    </dialog>
  );
}
