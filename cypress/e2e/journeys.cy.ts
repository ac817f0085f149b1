import { type Driver, selectorOf } from '../journeys/driver.ts';
import { JOURNEYS } from '../journeys/index.ts';

function find(target: string, text?: string): Cypress.Chainable<JQuery> {
  return text === undefined ? cy.get(selectorOf(target)).first() : cy.contains(selectorOf(target), text);
}

const driver: Driver = {
  visit: (path, as) => void cy.task<string>('link').then((link) => cy.visit(path + (as ? '' : new URL(link).hash))),
  reload: () => void cy.reload(),
  click: (target, text) => void find(target, text).click(),
  type(target, text) {
    find(target).clear();
    find(target).type(text, { parseSpecialCharSequences: false });
  },
  press: (key) => void cy.get('body').trigger('keydown', { key }),
  sees: (target, text) => void find(target, text).should('exist'),
  counts: (target, count) => void cy.get(selectorOf(target)).should('have.length', count),
  seesInUrl: (text) => void cy.url().should('include', text),
  cue: (name, text = '') => void cy.task('cue', [name, text]),
};

describe('the dashboard', () => {
  for (const [title, journey] of Object.entries(JOURNEYS)) it(title, () => journey(driver));
});
