'use client';

export { Crash as default } from '../components/ui/fault-barrier.tsx';
