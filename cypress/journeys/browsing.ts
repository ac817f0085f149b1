import { filtered, type Journeys } from './driver.ts';

export const BROWSING: Journeys = {
  'a stranger is told how to get the token, and sees no traffic'(page) {
    page.visit('/', 'stranger');
    page.sees('sign-in', 'a2a-debugger url');
    page.counts('row', 0);
  },

  'an intent appears while it runs, its artifact grows, and its row changes in place'(page) {
    page.visit(filtered('otters'));
    page.sees('connection', 'Connected');
    page.cue('beginStream', 'slow otters');
    page.click('row', 'working');
    page.click('tab-conversation');
    page.sees('artifact', 'may still grow');
    page.sees('artifact', 'About slow otters.');
    page.cue('release');
    page.sees('artifact', 'About slow otters. Yours');
    page.sees('row', 'completed');
    page.counts('row', 1);
  },

  'a failure is found by a completed filter, and its reason is on top'(page) {
    page.cue('send', 'fail badgers');
    page.cue('send', 'happy badgers');
    page.visit(filtered('badgers'));
    page.counts('row', 2);
    page.type('filter', 'badgers state:fa');
    page.click('completion', 'failed');
    page.counts('row', 1);
    page.click('row', 'fail badgers');
    page.sees('findings', 'The ink ran out.');
  },

  'a bad filter is explained in place'(page) {
    page.visit('/');
    page.type('filter', 'stat:failed ');
    page.sees('filter-error', 'Did you mean state?');
  },

  'a message id finds its intent, whose URL survives a reload'(page) {
    page.cue('sendWithId', 'msg-7f3a');
    page.cue('send', 'not this one');
    page.visit('/');
    page.sees('row', 'not this one');
    page.type('filter', 'msg-7f3a');
    page.counts('row', 1);
    page.click('row', 'found by its id');
    page.click('tab-headers');
    page.seesInUrl('part=headers');
    page.reload();
    page.sees('panel', 'msg-7f3a');
  },

  'an envelope is shown decrypted and verified, with its control messages'(page) {
    page.cue('sendEnvelope', 'ABC-123');
    page.visit(filtered('payload.sku:ABC-123'));
    page.click('row', 'inventory/v1');
    page.sees('step', 'shelf_0');
    page.sees('payload', 'rush');
    page.type('payload-search', 'abc');
    page.sees('payload', '1 found');
    page.click('tab-identity');
    page.sees('panel', 'signature valid');
    page.sees('panel', '85 of 100');
    page.click('tab-raw');
    page.sees('raw', '000000');
  },

  'a paused list holds new rows back, and counts them'(page) {
    page.cue('send', 'herons one');
    page.visit(filtered('herons'));
    page.counts('row', 1);
    page.click('pause');
    page.cue('send', 'herons two');
    page.cue('send', 'herons three');
    page.sees('waiting', '2 new');
    page.counts('row', 1);
    page.click('waiting');
    page.counts('row', 3);
  },

  'a lost connection is shown, and what passed meanwhile arrives once'(page) {
    page.cue('send', 'voles before');
    page.visit(filtered('voles'));
    page.counts('row', 1);
    page.cue('cutLink');
    page.sees('connection', 'Connection lost');
    page.cue('send', 'voles during');
    page.cue('mendLink');
    page.sees('connection', 'Connected');
    page.cue('send', 'voles after');
    page.sees('row', 'voles after');
    page.sees('row', 'voles during');
    page.counts('row', 3);
  },

  'the keyboard walks the list, and a context leads to its other intents'(page) {
    page.cue('sendInContext', 'book a train');
    page.cue('sendInContext', 'book a hotel');
    page.visit(filtered('context:trip-planning'));
    page.counts('row', 2);
    page.press('j');
    page.sees('payload', 'book a hotel');
    page.press('j');
    page.sees('payload', 'book a train');
    page.click('tab-context');
    page.sees('context', 'book a hotel');
    page.press('Escape');
    page.counts('panel', 0);
  },

  'an exchange that belongs to no intent is listed, with its source'(page) {
    page.visit(filtered('method:GetAgentCard Drafts'));
    page.click('list-exchanges');
    page.sees('row', 'stage-pod');
    page.click('row', 'GetAgentCard');
    page.sees('panel', 'part of no intent');
    page.click('step', '200');
    page.sees('payload', 'Drafts letters.');
  },

  'a finding leads to its intents'(page) {
    page.cue('sendExpiredEnvelope', 'LATE-1');
    page.visit('/findings');
    page.click('finding-group', 'identity-expired');
    page.click('row', 'LATE-1');
    page.sees('findings', 'identity-expired');
  },

  'an agent shows its card and its heartbeat'(page) {
    page.cue('send', 'hello');
    page.cue('sendEnvelope', 'KTL-220');
    page.visit('/agents');
    page.sees('links', 'inventory/v1');
    page.click('agent', 'Writer');
    page.sees('agent-panel', 'Drafts letters.');
    page.sees('agent-panel', 'Skills');
    page.click('agent', 'order/v2');
    page.click('heartbeat');
    page.sees('panel', 'Register');
  },

  'a chain shows which hop failed first, and the tool call inside its intent'(page) {
    page.cue('failOrder');
    page.visit(filtered('to:"Checkout agent" state:failed'));
    page.click('row');
    page.click('tab-chain');
    page.counts('hop', 4);
    page.sees('hop', 'traceparent');
    page.click('hop', 'failed first');
    page.sees('panel', 'tools/call');
    page.click('hop', 'Warehouse agent');
    page.click('tab-timeline');
    page.sees('step', 'reserve_stock');
    page.click('view-agents');
    page.click('agent', 'Fulfilment agent');
    page.sees('links', 'Warehouse agent');
  },
};
