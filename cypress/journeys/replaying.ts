import { filtered, type Journeys } from './driver.ts';

export const REPLAYING: Journeys = {
  'a replay names its target, and shows what a changed agent changed'(page) {
    page.cue('send', 'pelicans');
    page.visit(filtered('pelicans'));
    page.click('row', 'completed');
    page.click('replay');
    page.click('send', 'Send to http://127.0.0.1:');
    page.sees('verdict', 'Same as the original');
    page.cue('changeAnswer', 'Regards');
    page.click('replay');
    page.click('send');
    page.sees('verdict', '1 difference');
    page.counts('changed', 1);
    page.sees('changed', 'Regards');
    page.cue('changeAnswer', 'Yours');
    page.counts('row', 3);
    page.click('open-replay');
    page.click('tab-diff');
    page.sees('changed', 'Regards');
  },

  'an edited envelope is answered with the edited value'(page) {
    page.cue('sendEnvelope', 'EDIT-1');
    page.visit(filtered('payload.sku:EDIT-1'));
    page.click('row', 'completed');
    page.click('edit');
    page.type('edit-payload', '{"sku": ');
    page.sees('refusal', 'JSON');
    page.type('edit-payload', '{"sku": "EDIT-2"}');
    page.click('send');
    page.sees('changed', 'EDIT-2');
  },

  'a running A2A replay can be canceled'(page) {
    page.visit(filtered('newts'));
    page.cue('beginStream', 'slow newts');
    page.sees('row', 'working');
    page.cue('release');
    page.click('row', 'completed');
    page.click('replay');
    page.click('send');
    page.click('replay-cancel');
    page.sees('replay-run', 'canceled');
    page.sees('verdict', 'from the original');
  },

  'a running envelope replay can be paused, resumed and aborted'(page) {
    page.cue('sendEnvelope', 'RECOUNT');
    page.cue('slowDownRecounts');
    page.visit(filtered('payload.sku:RECOUNT'));
    page.click('row', 'completed');
    page.click('replay');
    page.click('send');
    page.click('replay-pause');
    page.sees('row', 'paused');
    page.click('replay-resume');
    page.sees('row', 'working');
    page.click('replay-abort');
    page.sees('row', 'canceled');
  },
};
