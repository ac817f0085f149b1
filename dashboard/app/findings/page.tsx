import type { Metadata } from 'next';

export const metadata: Metadata = { title: 'Findings' };
export { FindingsView as default } from '../../components/findings/findings-view.tsx';
