import js from '@eslint/js';
import reactHooks from 'eslint-plugin-react-hooks';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const WIRING = ['pipeline', 'cli', 'demo'];
const IO_MODULES = ['fs', 'fs/promises', 'net', 'tls', 'http', 'https', 'http2', 'child_process', 'worker_threads'];

/** Holds the one-way flow: a stage imports nothing from the stages after it. */
function stage(folder, forbidden, { pure = false } = {}) {
  const patterns = [{ regex: `^(\\.\\./)+(${forbidden.join('|')})/`, message: 'Imports follow the flow of records.' }];
  const paths = pure ? IO_MODULES.map((name) => ({ name: `node:${name}`, message: 'This stage does no I/O.' })) : [];
  const clock = { object: 'Date', property: 'now', message: 'Take time from the capture.' };
  return {
    files: [`collector/${folder}/**`],
    rules: {
      'no-restricted-imports': ['error', { patterns, paths }],
      ...(pure && { 'no-restricted-properties': ['error', clock] }),
    },
  };
}

export default defineConfig(
  { ignores: ['dist', 'dashboard/out', 'dashboard/.next', 'dashboard/next-env.d.ts', 'bench/.peers'] },
  js.configs.recommended,
  {
    files: ['{collector,dashboard,bench,cypress}/**/*.{ts,tsx}'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      '@typescript-eslint/no-confusing-void-expression': [
        'error',
        { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  { files: ['test/**/*.ts', '*.ts'], extends: [tseslint.configs.recommended] },
  {
    files: ['**/*.{js,mjs}'],
    languageOptions: { globals: { process: 'readonly', console: 'readonly', URL: 'readonly' } },
  },
  {
    files: ['dashboard/**/*.{ts,tsx}'],
    extends: [reactHooks.configs.flat.recommended],
    // The rule guards React Compiler, which is not in use, against useVirtualizer.
    rules: { 'react-hooks/incompatible-library': 'off' },
  },
  stage('model', ['sources', 'wire', 'protocols', 'intents', 'filter', 'outputs', 'keys', 'replay', ...WIRING], {
    pure: true,
  }),
  stage('filter', ['sources', 'wire', 'protocols', 'intents', 'outputs', 'keys', 'replay', ...WIRING], { pure: true }),
  stage('wire', ['sources', 'protocols', 'intents', 'outputs', 'replay', ...WIRING], { pure: true }),
  stage('protocols', ['sources', 'intents', 'outputs', 'replay', ...WIRING], { pure: true }),
  stage('intents', ['sources', 'outputs', 'replay', ...WIRING], { pure: true }),
  stage('sources', ['intents', 'outputs', 'replay', ...WIRING]),
  stage('outputs', ['sources', 'cli', 'demo']),
);
