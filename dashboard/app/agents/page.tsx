import type { Metadata } from 'next';

export const metadata: Metadata = { title: 'Agents' };
export { AgentsView as default } from '../../components/agents/agents-view.tsx';
