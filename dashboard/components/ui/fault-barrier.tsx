'use client';

import { Component, type ReactNode } from 'react';
import { Notice } from './notice.tsx';

export function Crash({ error }: { error: Error }): ReactNode {
  return <Notice title="This could not be drawn">{error.message}</Notice>;
}

/** Traffic can have any shape. One that a view cannot draw takes down that view alone. */
export class FaultBarrier extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override render(): ReactNode {
    return this.state.error ? <Crash error={this.state.error} /> : this.props.children;
  }
}
