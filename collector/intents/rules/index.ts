import { CONNECTION_RULES } from './connection.ts';
import type { Rule } from './rule.ts';

export const RULES: readonly Rule[] = [...CONNECTION_RULES];
