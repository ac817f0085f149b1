import type { Command } from 'commander';
import { addCaptureOptions, addUiOptions, type CaptureOptions, captureSettings, type UiOptions } from '../options.ts';
import { Service } from '../service.ts';

export function define(command: Command): void {
  addCaptureOptions(addUiOptions(command, { optional: false }))
    .addHelpText(
      'after',
      `
It follows the database while a tap or an import writes it. With --keys it decrypts what was stored without them,
and leaves the database as it is. The other capture options and the limits apply to replays.

Examples:
  a2a-debugger view --db capture.db
  a2a-debugger view --db capture.db --keys keys.yaml --ui 4041
  a2a-debugger view --allow-replay-to http://localhost:9000`,
    )
    .action(async (options: CaptureOptions & UiOptions) => {
      const service = new Service(options);
      await service.start(async () => {
        const { CaptureFile } = await import('../../outputs/api/capture-file.ts');
        const settings = captureSettings(options);
        // A mistyped --db or --keys is better said here than on the page.
        (await CaptureFile.open({ settings, viewing: true })).reader().close();
        await service.openDashboard(options, settings, true);
        service.ready(`Showing ${options.db}.`, { db: options.db });
      });
    });
}
