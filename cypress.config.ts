import { defineConfig } from 'cypress';
import { startStage } from './cypress/stage/stage.ts';

export default defineConfig({
  viewportWidth: 1280,
  viewportHeight: 800,
  defaultCommandTimeout: 20_000,
  e2e: {
    supportFile: false,
    async setupNodeEvents(on, config) {
      const stage = await startStage();
      on('task', {
        link: () => stage.link,
        cue: async ([name, text]: Parameters<typeof stage.cue>) => {
          await stage.cue(name, text);
          return null;
        },
      });
      on('after:run', () => stage.close());
      return { ...config, baseUrl: new URL(stage.link).origin };
    },
  },
});
