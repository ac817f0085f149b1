/** @type {import('next').NextConfig} */
export default {
  output: 'export',
  // `npm run typecheck` checks the types; doing it here too would slow every install.
  typescript: { ignoreBuildErrors: true },
  experimental: { cpus: 1 },
};
