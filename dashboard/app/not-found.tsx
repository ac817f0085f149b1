import type { ReactNode } from 'react';
import { Notice } from '../components/ui/notice.tsx';

export default function NotFound(): ReactNode {
  return <Notice title="There is no such page">Choose a view above.</Notice>;
}
