import { isObject } from '../../../model/json.ts';
import { ROLE_NAMES, STATE_NAMES, stateNamed, toRoleName, toStateName } from '../../../protocols/a2a/enums.ts';
import { base64Length } from '../../../protocols/base64.ts';
import { containsMask } from '../../../protocols/masking/marker.ts';
import { quote } from '../rule.ts';
import { string, type Check } from './checks.ts';

/** The three spellings of the official dialects since 0.2. */
export type Style = '1.0' | '0.3 proto' | '0.3 JSON';

function enumeration(
  style: Style,
  names: string[],
  toName: (value: unknown) => unknown,
  spell: (name: string) => string,
): Check {
  const lawful = new Set<unknown>(names.map(spell));
  return (value, walk) => {
    if (lawful.has(value)) return;
    const meant = names.find((name) => name === toName(value));
    if (meant === undefined) {
      walk.report('invalid', `is ${quote(value)}, not one of ${[...lawful].join(', ')}`);
      return;
    }
    const text = `is ${quote(value)} for "${spell(meant)}"`;
    if (style === '0.3 JSON')
      walk.report(/^(?:ROLE|TASK_STATE)_/.test(quote(value).slice(1)) ? 'dialect' : 'invalid', text);
    else if (typeof value === 'number') walk.report('spelling', text);
    else walk.report(/^"(?:[a-z-]+|TASK_STATE_CANCELL?ED)"$/.test(quote(value)) ? 'dialect' : 'invalid', text);
  };
}

export function role(style: Style): Check {
  const spell = (name: string): string => (style === '0.3 JSON' ? name.slice('ROLE_'.length).toLowerCase() : name);
  return enumeration(style, ROLE_NAMES.slice(1), toRoleName, spell);
}

export function state(style: Style): Check {
  return enumeration(style, STATE_NAMES, toStateName, (name) => {
    if (style === '0.3 JSON') return stateNamed(name) ?? name;
    return style === '0.3 proto' ? name.replace('CANCELED', 'CANCELLED') : name;
  });
}

const TIMESTAMP = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d{1,9})?(?:Z|[+-]\d\d:\d\d)$/;

/** The JSON schema of 0.3 asks only for a string. */
export function timestamp(style: Style): Check {
  if (style === '0.3 JSON') return string;
  return (value, walk) => {
    if (typeof value !== 'string' || !TIMESTAMP.test(value)) {
      walk.report('invalid', `is ${quote(value)}, not an RFC 3339 time with a zone`);
    } else if (style === '1.0' && !value.endsWith('Z'))
      walk.report('spelling', `is ${quote(value)}, not UTC ending in Z`);
  };
}

/** ProtoJSON readers take both alphabets, with or without padding. */
export function base64(proto: boolean): Check {
  return (value, walk) => {
    if (typeof value !== 'string') {
      string(value, walk);
      return;
    }
    const end = value.length - (value.endsWith('==') ? 2 : Number(value.endsWith('=')));
    const at = base64Length(value);
    const urlSafe = !proto && (value.includes('-') || value.includes('_'));
    if (at < end) {
      if (containsMask(value)) return;
      const stray = /[\r\n]/.test(value.charAt(at)) ? 'a line break' : quote(value.charAt(at));
      walk.report(
        'base64',
        value.startsWith('data:') ? 'is a data: URL, not bare base64' : `has ${stray} at offset ${at}`,
      );
    } else if (end % 4 === 1) walk.report('base64', `has ${end} characters, which no bytes encode to`);
    else if (urlSafe) walk.report('url-safe', 'uses the URL-safe alphabet');
    else if (value.length % 4 !== 0 && (!proto || end < value.length))
      walk.report('base64', 'has the wrong "=" padding');
  };
}

/** How common files begin, in base64 and as raw text. */
const FILE_STARTS = [
  ['a PDF', /^(?:JVBERi0|%PDF-\d)/],
  ['a PNG image', /^(?:iVBORw0KGgo|.PNG\r\n)/],
  ['a JPEG image', /^\/9j\/[4-7]/],
  ['a GIF image', /^R0lGOD[dl]h/],
  ['a ZIP or Office file', /^UEsDB[AB]/],
] as const;

/** Looks for a file in a data part, or in one of its fields. */
export const notAFile: Check = (value, walk) => {
  for (const held of isObject(value) ? Object.values(value) : [value]) {
    const file = typeof held === 'string' && held.length >= 12 && FILE_STARTS.find(([, start]) => start.test(held));
    if (file) {
      walk.report('binary', `holds ${file[0]}`, held !== value);
      return;
    }
  }
};
